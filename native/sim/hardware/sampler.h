// A GPU's one sampler, which the SDK's service and ROCr's sessions share.
#pragma once

#include <vector>

#include "sim/hardware/device.h"

namespace sim {

using Offer = rocprofiler_pc_sampling_configuration_t;
constexpr int32_t kStochastic = ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC;
constexpr int32_t kHostTrap = ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP;

std::vector<Offer> offers_of(int gpu);
// False if the driver would refuse this setting.
bool claim_sampler(int gpu, int32_t method, uint64_t interval);
void release_sampler(int gpu);
void run_sampler(int gpu, bool running);

// ROCr numbers every session that it is asked for, the SDK's too.
HsaHandle next_session_number();

struct Faults {
  bool invalid, uncorrelated, unknown_reason;
};
// What is wrong with the next sample.
Faults next_faults();

}  // namespace sim
