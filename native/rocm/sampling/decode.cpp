#include "rocm/sampling/decode.h"

namespace rocnb::rocm {
namespace {

uint32_t bits(uint32_t word, int lowest, int count) { return word >> lowest & ((1u << count) - 1); }

// The SDK's numbers start with "none", and have a kind after LDS that these GPUs lack.
uint8_t instruction_type(uint32_t code) {
  constexpr uint32_t kLds = 4, kLast = 13;
  return code > kLast ? 0 : code + (code > kLds ? 2 : 1);
}

// From the GPU's bits (misc, exp, flat, lds, tex, scalar, matrix, valu) to the SDK's.
uint32_t pipes(uint32_t arbiter) {
  constexpr int kSdkBit[] = {8, 7, 6, 2, 5, 4, 1, 0};
  uint32_t mask = 0;
  for (int bit = 0; bit < 8; ++bit) mask |= bits(arbiter, bit, 1) << kSdkBit[bit];
  return mask;
}

template <typename Record>
Record common_fields(const RawSample& sample) {
  Record record{};
  record.size = sizeof record;
  record.exec_mask = sample.exec_mask;
  record.timestamp = sample.timestamp;
  return record;
}

}  // namespace

std::optional<StochasticRecord> decode_stochastic(const RawSample& sample) {
  const uint32_t snapshot = sample.perf_snapshot_data;
  const bool valid = bits(snapshot, 0, 1), error = bits(snapshot, 26, 1);
  if (!valid || error) return std::nullopt;
  auto record = common_fields<StochasticRecord>(sample);
  record.wave_issued = bits(snapshot, 1, 1);
  record.inst_type = instruction_type(bits(snapshot, 3, 4));
  record.snapshot = (bits(snapshot, 7, 3) + 1) |
                    pipes(bits(snapshot, 10, 8)) << abi::kPipesIssuingShift |
                    pipes(bits(snapshot, 18, 8)) << abi::kPipesStalledShift;
  record.wave_count = bits(sample.perf_snapshot_data1, 0, 6);
  return record;
}

HostTrapRecord decode_host_trap(const RawSample& sample) {
  return common_fields<HostTrapRecord>(sample);
}

// gfx950 can stop in the middle of a pair of instructions that issue as one, and then says so.
uint64_t stochastic_address(const RawSample& sample, const std::string& arch) {
  return bits(sample.perf_snapshot_data1, 31, 1) && arch == "gfx950" ? sample.pc - 8 : sample.pc;
}

}  // namespace rocnb::rocm
