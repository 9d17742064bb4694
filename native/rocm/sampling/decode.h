// The raw samples of gfx942 and gfx950, in the form in which the SDK would give them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "abi/hsa.h"
#include "abi/rocprofiler.h"

namespace rocnb::rocm {

using RawSample = abi::perf_sample_snapshot_v1_t;
using StochasticRecord = abi::rocprofiler_pc_sampling_record_stochastic_v0_t;
using HostTrapRecord = abi::rocprofiler_pc_sampling_record_host_trap_v0_t;

// Neither fills in the code object or the dispatch. The first is empty for an invalid sample.
std::optional<StochasticRecord> decode_stochastic(const RawSample& sample);
HostTrapRecord decode_host_trap(const RawSample& sample);

uint64_t stochastic_address(const RawSample& sample, const std::string& arch);

inline uint32_t ring_slot(const RawSample& sample) { return sample.correlation_id & 0x1ffffff; }
inline uint32_t doorbell_number(const RawSample& sample) {
  return sample.correlation_id >> 32 & 0x3ff;
}
// The same number, from a queue's doorbell id, which counts bytes.
inline uint32_t doorbell_number(uint64_t doorbell_id) { return doorbell_id / 8 & 0x3ff; }

}  // namespace rocnb::rocm
