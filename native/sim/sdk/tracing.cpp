// The SDK's reports of code objects and of dispatches.
#include <atomic>
#include <string>

#include "sim/config.h"
#include "sim/hardware/truth.h"
#include "sim/sdk/sdk.h"

namespace sim {
namespace {

RegisterInterceptor register_sdk_handler;
CreateQueue create_in_runtime;
bool queues_are_inline;

void intercept(const void* packets, uint64_t count, uint64_t, void*, PacketWriter write) {
  static std::atomic<uint64_t> dispatches;
  for (uint64_t i = 0; i < count; ++i) {
    const Packet& packet = static_cast<const Packet*>(packets)[i];
    if (is_marker(packet)) continue;
    Event event(kHsa, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH);
    if (!event.wanted()) break;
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
         queue_id(*packet.launch->queue),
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

int32_t create_traced_queue(HsaHandle agent, uint32_t size, uint32_t type,
                            QueueErrorHandler on_error, void* data, uint32_t scratch, uint32_t lds,
                            hsa_queue_t** queue) {
  const int32_t status = create_in_runtime(agent, size, type, on_error, data, scratch, lds, queue);
  if (queues_are_inline) {
    handle_inline(*queue, intercept);
  } else {
    make_interceptable(*queue);
    register_sdk_handler(*queue, intercept, nullptr);
  }
  return status;
}

}  // namespace

void adopt_hsa_table(HsaApiTable& table) {
  static const CoreApiTable original = *table.core_;
  if (!create_in_runtime) {
    create_in_runtime = original.hsa_queue_create_fn;
    // Under ROCP_TOOL_ATTACH, another library registers the SDK's handler.
    register_sdk_handler = setting("attach") ? register_interceptor
                                             : table.amd_ext_->hsa_amd_queue_intercept_register_fn;
  }
  *table.core_ = original;
  table.core_->hsa_queue_create_fn = create_traced_queue;
  const char* wanted = std::getenv("ROCPROFILER_QUEUE_INTERPOSITION");
  queues_are_inline = is_sdk_of_2026() && !samples_or_counts() && !(wanted && *wanted == '0');
  log_event(queues_are_inline ? "inline_queues" : "intercept_queues");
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
      module.load_base,
      kLoadSize,
      int64_t(module.load_base),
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
        module.load_base + kernel->descriptor,
        kernel->argument_bytes,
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
