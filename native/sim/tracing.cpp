// The SDK's reports of code objects and of dispatches.
#include <atomic>
#include <string>

#include "sim/config.h"
#include "sim/sdk.h"

namespace sim {
namespace {

// Every code object gets this address, as if it had been freed and used again.
constexpr uint64_t kLoadBase = 0x7f0000000000;

RegisterInterceptor register_interceptor;

void intercept(const void* packets, uint64_t count, uint64_t, void*, PacketWriter write) {
  static std::atomic<uint64_t> dispatches;
  for (uint64_t i = 0; i < count; ++i) {
    Event event(kHsa, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH);
    if (!event.wanted()) break;
    const Packet& packet = static_cast<const Packet*>(packets)[i];
    Launch& launch = *packet.launch;
    const Kernel& kernel = *launch.kernel;
    const auto [x, y, z] = launch.workgroup;
    launch.dispatch_id = ++dispatches;
    rocprofiler_callback_tracing_kernel_dispatch_data_t data{
        sizeof data,
        0,
        0,
        {72,
         agent_of(kernel.gpu),
         queue_id(*packet.queue),
         kernel.id,
         launch.dispatch_id,
         kernel.scratch_bytes,
         kernel.lds_bytes + launch.dynamic_lds_bytes,
         launch.workgroup,
         {x * launch.groups.x, y * launch.groups.y, z * launch.groups.z},
         {}}};
    event.report(ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ROCPROFILER_CALLBACK_PHASE_ENTER, &data);
    event.report(ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ROCPROFILER_CALLBACK_PHASE_EXIT, &data);
    launch.on_complete = [event, data](uint64_t start_ns, uint64_t end_ns) mutable {
      data.start_timestamp = start_ns;
      data.end_timestamp = end_ns;
      event.report(ROCPROFILER_KERNEL_DISPATCH_COMPLETE, ROCPROFILER_CALLBACK_PHASE_NONE, &data);
    };
    count_launch(launch, data.dispatch_info);
  }
  write(packets, count);
}

}  // namespace

void adopt_hsa_table(const HsaApiTable& table) {
  register_interceptor = table.amd_ext_->hsa_amd_queue_intercept_register_fn;
}

void intercept_queue(Queue& queue) {
  if (is_traced(kHsa)) register_interceptor(&queue, intercept, nullptr);
}

void report_module(const Module& module, const void* image, bool loading) {
  const int32_t phase =
      loading ? ROCPROFILER_CALLBACK_PHASE_ENTER : ROCPROFILER_CALLBACK_PHASE_EXIT;
  Event event(kHsa, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT);
  // A copy that is gone when this returns, like a JIT compiler's buffer.
  std::string brief(loading ? static_cast<const char*>(image) : "",
                    loading ? module.image_bytes : 0);
  rocprofiler_callback_tracing_code_object_load_data_t load{
      sizeof load,
      module.id,
      agent_of(module.gpu),
      0,
      "memory://",
      kLoadBase,
      brief.size(),
      int64_t{kLoadBase},
      ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY,
      reinterpret_cast<uint64_t>(brief.data()),
      brief.size()};
  event.report(ROCPROFILER_CODE_OBJECT_LOAD, phase, &load);
  brief.assign(brief.size(), '\0');
  for (const auto& kernel : module.kernels) {
    const std::string name = kernel->name + ".kd";
    rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t symbol{
        sizeof symbol,
        kernel->id,
        module.id,
        name.c_str(),
        kLoadBase + kernel->descriptor,
        0,
        8,
        kernel->lds_bytes,
        kernel->scratch_bytes,
        kernel->sgprs,
        kernel->vgprs,
        kernel->agprs,
        int64_t(kernel->entry - kernel->descriptor)};
    event.report(ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, phase, &symbol);
  }
}

}  // namespace sim
