#include "rocm/tracing/tracing.h"

#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <string_view>
#include <vector>

#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/session/runtime_calls.h"
#include "rocm/agents.h"
#include "rocm/queues/gate.h"
#include "rocm/sampling/ring_slots.h"
#include "rocm/tracing/arguments.h"
#include "rocm/tracing/retained.h"

namespace rocnb::rocm {
namespace {

using Record = rocprofiler_callback_tracing_record_t;

DispatchRecord describe_launch(const rocprofiler_kernel_dispatch_info_t& info) {
  DispatchRecord launch;
  launch.dispatch_id = info.dispatch_id;
  launch.symbol_id = info.kernel_id ? int32_t(info.kernel_id) : kUnknown;
  launch.gpu = gpu_number(info.agent_id);
  launch.queue = info.queue_id;
  launch.lds_bytes = info.group_segment_size;
  launch.scratch_bytes = info.private_segment_size;
  launch.grid_x = info.grid_size.x;
  launch.grid_y = info.grid_size.y;
  launch.grid_z = info.grid_size.z;
  launch.workgroup_x = info.workgroup_size.x;
  launch.workgroup_y = info.workgroup_size.y;
  launch.workgroup_z = info.workgroup_size.z;
  return launch;
}

void on_enqueue(const rocprofiler_kernel_dispatch_info_t& info, Counting& counting) {
  count_retained(kRetainedPerLaunch);
  const GatedLaunch* gated = next_gated_launch();
  const Submission submission =
      gated && gated->submission ? *gated->submission : collector::submission();
  DispatchRecord launch = describe_launch(info);
  if (submission.recording) counting.before_launch(info, gated ? gated->packet : nullptr);
  bool keeps_samples = false;
  size_t argument_bytes = 0;
  collector::with_session([&](Session& session) {
    // Code that was loaded before rocnb joined has an id that it never heard of.
    if (!session.knows_symbol(launch.symbol_id)) launch.symbol_id = kUnknown;
    if (session.launch(submission, launch) && gated &&
        session.wants_arguments({info.kernel_id, launch.grid_x, launch.grid_y, launch.grid_z,
                                 launch.workgroup_x, launch.workgroup_y, launch.workgroup_z}))
      argument_bytes = session.argument_bytes(launch.symbol_id);
    keeps_samples = !session.store().full();
  });
  if (argument_bytes) {
    const std::string bytes = read_arguments(*gated->packet, argument_bytes);
    collector::with_session(
        [&](Session& session) { session.add_arguments(info.dispatch_id, bytes); });
  }
  if (gated && gated->ticket && keeps_samples)
    ring_slots().name(gated->ticket, launch.gpu, launch.dispatch_id);
}

void on_dispatch(Record record, uint64_t*, void* counting) {
  using Dispatch = rocprofiler_callback_tracing_kernel_dispatch_data_t;
  if (record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT || !has_size<Dispatch>(record.payload))
    return;
  const auto& [size, start_ns, end_ns, info] = *static_cast<const Dispatch*>(record.payload);
  if (record.operation == ROCPROFILER_KERNEL_DISPATCH_ENQUEUE)
    return on_enqueue(info, *static_cast<Counting*>(counting));
  if (record.operation != ROCPROFILER_KERNEL_DISPATCH_COMPLETE) return;
  ring_slots().complete(info.dispatch_id, start_ns, end_ns);
  collector::complete_launch(info.dispatch_id, start_ns, end_ns);
}

struct Direction {
  const char* name;
  const char* kind;
};

Direction direction_of(int32_t operation) {
  switch (operation) {
    case ROCPROFILER_MEMORY_COPY_HOST_TO_HOST:
      return {"MEMORY_COPY_HOST_TO_HOST", "host_to_host"};
    case ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE:
      return {"MEMORY_COPY_HOST_TO_DEVICE", "host_to_device"};
    case ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST:
      return {"MEMORY_COPY_DEVICE_TO_HOST", "device_to_host"};
    default:
      return {"MEMORY_COPY_DEVICE_TO_DEVICE", "device_to_device"};
  }
}

// Of the HIP call that this thread is in.
thread_local Flag copies_pageable;

// ROCr knows all memory that is a GPU's or is pinned. The copy that it sees is of HIP's own buffer.
Flag is_pageable(const void* payload) {
  static const auto pointer_info = [] {
    void* runtime = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
    using Query = int32_t (*)(const void*, void*, void*, void*, void*);
    return reinterpret_cast<Query>(runtime ? dlsym(runtime, "hsa_amd_pointer_info") : nullptr);
  }();
  // The destination and the source follow the payload's size.
  for (const int place : {1, 2}) {
    struct {
      uint32_t size = 48, type = 0;
      uint64_t rest[15];
    } info;
    const void* memory = static_cast<const void* const*>(payload)[place];
    if (!pointer_info || !memory || pointer_info(memory, &info, nullptr, nullptr, nullptr))
      return {};
    if (!info.type) return {1};
  }
  return {0};
}

// A copy enters when the host submits it, and exits when the device has finished it.
void on_copy(Record record, uint64_t* token, void*) {
  using Copy = rocprofiler_callback_tracing_memory_copy_data_t;
  static std::atomic<uint64_t> copies_seen;
  if (!has_size<Copy>(record.payload)) return;
  const auto& copy = *static_cast<const Copy*>(record.payload);
  collector::with_session([&](Session& session) {
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT)
      return session.complete_copy(*token, copy.start_timestamp, copy.end_timestamp);
    const Direction direction = direction_of(record.operation);
    CopyRecord begun;
    begun.name = session.store().intern(direction.name);
    begun.kind = session.store().intern(direction.kind);
    begun.bytes = copy.bytes;
    begun.pageable = copies_pageable;
    begun.gpu = gpu_number(copy.src_agent_id);
    if (begun.gpu == kUnknown) begun.gpu = gpu_number(copy.dst_agent_id);
    session.begin_copy(*token = ++copies_seen, session.submission(), begun);
  });
}

struct HipFunction {
  std::string_view name;
  size_t stream_offset = 0;
  bool takes_configuration = false;
  bool uses_null_stream = false, copies_between_pointers = false;
  runtime_calls::Use use = runtime_calls::use_of(name);
};

// By operation number, which differs between releases. Filled once, before any callback.
auto& hip_functions = *new std::vector<HipFunction>;

void list_hip_functions() {
  const char* name = nullptr;
  while (sdk().query_callback_tracing_kind_operation_name(
             ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, hip_functions.size(), &name, nullptr) ==
         ROCPROFILER_STATUS_SUCCESS) {
    HipFunction function{name};
    for (const StreamArgument& argument : kStreamArguments)
      if (function.name == argument.function) function.stream_offset = argument.offset;
    for (const char* launch : kConfiguredLaunches)
      function.takes_configuration |= function.name == launch;
    const auto has = [&](const char* part) { return std::strstr(name, part) != nullptr; };
    function.uses_null_stream = (has("hipMemcpy") || has("hipMemset")) && !has("Async") &&
                                !has("WithStream") && !has("_spt");
    for (const char* end : {"", "Async", "WithStream", "HtoD", "DtoH", "HtoDAsync", "DtoHAsync"})
      function.copies_between_pointers |= function.name == std::string("hipMemcpy") + end;
    hip_functions.push_back(function);
  }
}

const char* pointer_at(const void* base, size_t offset) {
  const char* pointer;
  std::memcpy(&pointer, static_cast<const char*>(base) + offset, sizeof pointer);
  return pointer;
}

// The SDK's own stream tracing throws on a stream that was created while it was stopped.
int32_t stream_of(const HipFunction& function, const void* payload, Session& session) {
  const auto number = [&](const void* base, size_t offset) {
    return session.stream_number(reinterpret_cast<uint64_t>(pointer_at(base, offset)));
  };
  if (function.stream_offset) return number(payload, function.stream_offset);
  if (!function.takes_configuration) return function.uses_null_stream ? 0 : kUnknown;
  const char* configuration = pointer_at(payload, kFirstArgumentOffset);
  return configuration ? number(configuration, kConfigurationStreamOffset) : kUnknown;
}

void on_hip_call(Record record, uint64_t* outermost, void*) {
  static thread_local Submission entry;
  static thread_local bool inside;
  if (size_t(record.operation) >= hip_functions.size()) return;
  const HipFunction& function = hip_functions[record.operation];
  if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) {
    *outermost = !std::exchange(inside, true);
    if (!*outermost) return;
    count_retained(kRetainedPerEvent);
    entry = {};
    if (function.copies_between_pointers) copies_pageable = is_pageable(record.payload);
    collector::with_session([&](Session& session) {
      current_call() = {int64_t(record.correlation_id[0]),
                        stream_of(function, record.payload, session)};
      entry = session.submission();
    });
  } else if (*outermost) {
    inside = false;
    current_call() = {};
    copies_pageable = {};
    if (runtime_calls::matters(function.use))  // the arguments follow the payload's size
      runtime_calls::add(function.use, static_cast<const uint64_t*>(record.payload) + 1,
                         record.correlation_id[0]);
    if (!entry.recording) return;
    const int64_t end_ns = now_ns();
    collector::with_session(
        [&](Session& session) { session.add_call(entry, function.name, end_ns); });
  }
}

}  // namespace

void trace_dispatches(Handle context, Counting& counting) {
  trace(context, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, on_dispatch, &counting);
}

void trace_copies(Handle context) {
  trace(context, ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY, on_copy);
}

void trace_hip_calls(Handle context) {
  list_hip_functions();
  trace(context, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, on_hip_call);
}

}  // namespace rocnb::rocm
