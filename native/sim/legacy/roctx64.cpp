// The older ROCTx library, which the SDK knows nothing of.
#include <atomic>

#include "abi/legacy_roctx.h"
#include "sim/config.h"

namespace {

using namespace rocnb::abi;

enum Operation { kMark, kPush, kPop, kStart, kStop };
std::atomic<LegacyRoctxCallback> listener;

uint64_t report(Operation operation, const char* message, uint64_t range_id = 0) {
  LegacyRoctxCall call{uint64_t(message), range_id};
  if (const auto listen = listener.load()) listen(0, operation, &call);
  return range_id;
}

}  // namespace

SIM_EXPORT void roctxRegisterTracerCallback(LegacyRoctxCallback callback) { listener = callback; }
SIM_EXPORT void roctxMarkA(const char* text) { report(kMark, text); }
SIM_EXPORT int roctxRangePushA(const char* name) { return report(kPush, name); }
SIM_EXPORT int roctxRangePop() { return report(kPop, nullptr); }
SIM_EXPORT void roctxRangeStop(uint64_t id) { report(kStop, nullptr, id); }

SIM_EXPORT uint64_t roctxRangeStartA(const char* name) {
  static std::atomic<uint64_t> started;
  return report(kStart, name, ++started);
}
