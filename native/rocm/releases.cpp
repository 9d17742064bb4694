#include "rocm/releases.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "collector/libraries.h"
#include "rocm/agents.h"
#include "rocm/rocr.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {
namespace {

// Before ROCr starts, only its file's name tells. A wheel may have renamed it, which gives false.
bool rocr_is_of_rocm_7_2_or_older() {
  constexpr unsigned kLastMinor = 18;
  if (const Rocr* started = started_rocr()) return started->minor_version <= kLastMinor;
  namespace fs = std::filesystem;
  const std::vector<std::string> loaded = loaded_libraries("libhsa-runtime64");
  std::error_code ignored;
  const fs::path file =
      fs::canonical(loaded.empty() ? fs::path(sdk().path).replace_filename("libhsa-runtime64.so.1")
                                   : fs::path(loaded.front()),
                    ignored);
  unsigned minor;
  return std::sscanf(file.filename().c_str(), "libhsa-runtime64.so.1.%u", &minor) == 1 &&
         minor <= kLastMinor;
}

template <typename Test>
bool any_visible_gpu(Test test) {
  return std::any_of(agents().begin(), agents().end(),
                     [&](const Agent& agent) { return agent.visible && test(agent.gpu); });
}

}  // namespace

// On gfx90a the driver turns on the registers that tie a sample to its launch only when it next
// maps the process's queues, and opening a session does not make it do so.
bool can_sample_late(const std::string& arch) { return arch == "gfx942" || arch == "gfx950"; }

// From ROCm 7.2 it turns off every GPU's Peak TOPS Limiter, and SDK 1.1 spans 7.1 and 7.2. It also
// puts a packet on each new queue, which has broken tracing on Radeons.
bool counter_service_is_harmless() {
  return sdk().version < Version{1, 1, 0} &&
         !any_visible_gpu([](const Gpu& gpu) { return gpu.arch.rfind("gfx9", 0) != 0; });
}

// The runtimes that drain each chiplet's samples apart, until that was mended. They all call
// themselves 1.21, so the SDK that came with them gives their date.
bool sampling_can_hang() {
  return sdk().version >= Version{1, 3, 2} && sdk().version < Version{1, 4, 2} &&
         !rocr_is_of_rocm_7_2_or_older() &&
         any_visible_gpu([](const Gpu& gpu) { return gpu.record.xcds > 1; });
}

// Inline queues can deadlock on a graph, and pass no gate. But over ROCm 7.2's runtime, forcing
// intercept queues has crashed programs that ran well with inline ones.
bool prefers_intercept_queues() { return !rocr_is_of_rocm_7_2_or_older(); }

}  // namespace rocnb::rocm
