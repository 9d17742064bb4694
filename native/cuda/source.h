// NVIDIA GPUs as a source of events, for sessions whose settings name a `cupti`.
#pragma once

#include <string>

#include "collector/settings.h"

namespace rocnb::cuda {

// Has NVTX hand its ranges to the collector. Each library decides at its own first NVTX call.
void listen_to_nvtx();
// For a launched program: the driver calls in when it starts. `finish` must end the session.
void arm_program(const Settings& settings, void (*finish)());
// Throws a sentence for the user if another profiler holds CUPTI.
void check_free();
// Why the running session has no GPU side, as sentences for the user. Empty if it has one.
std::string problem();

}  // namespace rocnb::cuda
