#include "rocm/tracing/markers.h"

#include <dlfcn.h>

#include "abi/legacy_roctx.h"
#include "collector/collector.h"
#include "collector/libraries.h"
#include "rocm/tracing/retained.h"

namespace rocnb::rocm {
namespace {

const char kSdkIssuer = 0, kLegacyIssuer = 0;

std::string_view message(uint64_t argument) {
  return argument ? reinterpret_cast<const char*>(argument) : "";
}

void on_core_call(const void* issuer, int32_t operation, uint64_t argument, uint64_t started_id) {
  collector::with_regions([&](Regions& regions) {
    switch (operation) {
      case ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA:
        return regions.mark(message(argument));
      case ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA:
        return regions.push(message(argument));
      case ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop:
        return regions.pop();
      case ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA:
        return regions.start({issuer, started_id}, message(argument));
      case ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop:
        return regions.stop({issuer, argument});
    }
  });
}

// Calls are taken as they return, when a new range has its id.
void on_marker(rocprofiler_callback_tracing_record_t record, uint64_t*, void*) {
  using Call = rocprofiler_callback_tracing_marker_api_data_t;
  if (record.phase != ROCPROFILER_CALLBACK_PHASE_EXIT || !has_size<Call>(record.payload)) return;
  count_retained(kRetainedPerEvent);
  const auto& call = *static_cast<const Call*>(record.payload);
  if (record.kind == ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API)
    return on_core_call(&kSdkIssuer, record.operation, call.args[0], call.retval);
  collector::with_regions([&](Regions& regions) {
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API) {
      if (record.operation == ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread)
        regions.name_thread(message(call.args[0]));
    } else if (record.operation == ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause) {
      regions.pause();
    } else if (record.operation == ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume) {
      regions.resume();
    }
  });
}

int on_legacy_call(int32_t, uint32_t operation, void* data) {
  const auto& call = *static_cast<const LegacyRoctxCall*>(data);
  const bool stops = operation == ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop;
  on_core_call(&kLegacyIssuer, operation, stops ? call.range_id : call.message, call.range_id);
  return 0;
}

}  // namespace

void trace_markers(Handle context) {
  for (const int32_t kind : {ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API,
                             ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API,
                             ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API})
    trace(context, kind, on_marker);
}

void listen_to_legacy_roctx(bool listen) {
  for (const std::string& path : loaded_libraries("libroctx64")) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    if (void* registration = dlsym(library, "roctxRegisterTracerCallback"))
      reinterpret_cast<RegisterLegacyRoctxCallback>(registration)(listen ? on_legacy_call
                                                                         : nullptr);
    dlclose(library);
  }
}

}  // namespace rocnb::rocm
