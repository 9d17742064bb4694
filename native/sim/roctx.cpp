// The SDK's ROCTx library.
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "sim/config.h"
#include "sim/sdk/sdk.h"

namespace sim {
namespace {

constexpr int32_t kCore = ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API;
constexpr int32_t kControl = ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API;

template <typename Argument>
uint64_t report(int32_t kind, int32_t operation, Argument argument, uint64_t result = 0) {
  start_runtime(kRoctx);
  Event event(kRoctx, kind);
  rocprofiler_callback_tracing_marker_api_data_t call{sizeof call, {uint64_t(argument), 0}, 0};
  event.report(operation, ROCPROFILER_CALLBACK_PHASE_ENTER, &call);
  call.retval = result;
  event.report(operation, ROCPROFILER_CALLBACK_PHASE_EXIT, &call);
  return result;
}

}  // namespace

SIM_EXPORT void roctxMarkA(const char* text) {
  report(kCore, ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA, text);
}

SIM_EXPORT int roctxRangePushA(const char* name) {
  return report(kCore, ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA, name);
}

SIM_EXPORT int roctxRangePop() {
  return report(kCore, ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop, 0);
}

SIM_EXPORT uint64_t roctxRangeStartA(const char* name) {
  static std::atomic<uint64_t> started;
  return report(kCore, ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA, name, ++started);
}

SIM_EXPORT void roctxRangeStop(uint64_t id) {
  report(kCore, ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop, id);
}

SIM_EXPORT int roctxProfilerPause(uint64_t thread) {
  return report(kControl, ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause, thread);
}

SIM_EXPORT int roctxProfilerResume(uint64_t thread) {
  return report(kControl, ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume, thread);
}

SIM_EXPORT int roctxGetThreadId(uint64_t* thread) {
  start_runtime(kRoctx);
  *thread = syscall(SYS_gettid);
  return 0;
}

SIM_EXPORT int roctxNameOsThread(const char* name) {
  return report(ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API,
                ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread, name);
}

}  // namespace sim
