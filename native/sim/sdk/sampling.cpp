// The SDK's PC sampling service and its buffer.
#include <map>
#include <mutex>
#include <vector>

#include "sim/config.h"
#include "sim/hardware/sampler.h"
#include "sim/sdk/sdk.h"

namespace sim {
namespace {

union Record {
  rocprofiler_pc_sampling_record_stochastic_v0_t stochastic;
  rocprofiler_pc_sampling_record_host_trap_v0_t host_trap;
};

BufferCallback tool_callback;
auto& configured = *new std::map<int, int32_t>;  // each GPU's method
std::mutex flushing;

template <typename Layout>
void locate(Layout& record, const Sample& sample) {
  static const uint64_t chiplets = number_setting("busy_chiplets", 8);
  static uint64_t count;
  record.size = sizeof record;
  record.hw_id = count++ % chiplets;
  record.pc = {sample.code_object_id, sample.outcome.offset};
  record.exec_mask = sample.exec_mask;
  record.timestamp = sample.time_ns;
  record.dispatch_id = sample.dispatch_id;
}

uint32_t encode(Sample sample, int32_t method, Record& record) {
  const Faults faults = next_faults();
  if (faults.invalid) return ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE;
  if (faults.uncorrelated) sample.dispatch_id = sample.code_object_id = 0;
  if (method == kHostTrap) {
    locate(record.host_trap, sample);
    return ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE;
  }
  const Outcome& outcome = sample.outcome;
  constexpr uint8_t kLostArbiter = 6, kPipeFull = 7, kOtherWait = 8, kUnknownReason = 13;
  const bool issued = !outcome.stall_reason;
  auto& stochastic = record.stochastic;
  locate(stochastic, sample);
  stochastic.wave_count = sample.wave_count;
  stochastic.wave_issued = issued;
  stochastic.inst_type = outcome.instruction_type;
  // Real issued samples carry a reason too, which means nothing.
  stochastic.snapshot = issued                  ? kOtherWait
                        : faults.unknown_reason ? kUnknownReason
                                                : outcome.stall_reason;
  if (issued || outcome.stall_reason >= kLostArbiter)
    stochastic.snapshot |= outcome.pipe << kPipesIssuingShift;
  if (outcome.stall_reason == kPipeFull) stochastic.snapshot |= outcome.pipe << kPipesStalledShift;
  return ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE;
}

void flush() {
  const std::lock_guard lock(flushing);
  for (const auto& [gpu, method] : configured) {
    const std::vector<Sample> samples = take_samples(gpu);
    std::vector<Record> records(samples.size());
    std::vector<rocprofiler_record_header_t> headers;
    std::vector<rocprofiler_record_header_t*> list;
    for (size_t i = 0; i < samples.size(); ++i)
      headers.push_back({ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING,
                         encode(samples[i], method, records[i]), &records[i]});
    for (auto& header : headers) list.push_back(&header);
    if (!list.empty()) tool_callback(0, 1, list.data(), list.size(), nullptr, 0);
  }
}

const char* prefixed(const char* prefix, const std::vector<const char*>& names, int32_t value) {
  static thread_local std::string name;
  if (size_t(value) >= names.size()) return nullptr;
  return (name = std::string("ROCPROFILER_PC_SAMPLING_INSTRUCTION_") + prefix + names[value])
      .c_str();
}

}  // namespace

void set_sampling_running(bool running) {
  if (!running) flush();
  for (const auto& [gpu, method] : configured) run_sampler(gpu, running);
}

SIM_EXPORT Status rocprofiler_create_buffer(Handle, size_t, size_t, int32_t,
                                            BufferCallback callback, void*, Handle* buffer) {
  if (!is_configuring()) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  tool_callback = callback;
  *buffer = 1;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_flush_buffer(Handle) {
  flush();
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_query_pc_sampling_agent_configurations(
    Handle agent, SamplingOffersCallback callback, void* data) {
  if (!std::getenv("ROCPROFILER_PC_SAMPLING_BETA_ENABLED"))
    return ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
  const auto offers = offers_of(agent_of(0) - agent);
  return offers.empty() ? ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE
                        : callback(offers.data(), offers.size(), data);
}

SIM_EXPORT Status rocprofiler_configure_pc_sampling_service(Handle context, Handle agent,
                                                            int32_t method, int32_t,
                                                            uint64_t interval, Handle, int) {
  if (!is_configuring()) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  if (setting("rival_samples")) return ROCPROFILER_STATUS_ERROR;
  const int gpu = agent_of(0) - agent;
  if (!claim_sampler(gpu, method, interval)) return ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE;
  next_session_number();
  configured[gpu] = method;
  find_context(context)->samples = true;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT const char* rocprofiler_get_pc_sampling_instruction_type_name(int32_t type) {
  return prefixed(
      "TYPE_",
      {"NONE", "VALU", "MATRIX", "SCALAR", "TEX", "LDS", "LDS_DIRECT", "FLAT", "EXPORT", "MESSAGE",
       "BARRIER", "BRANCH_NOT_TAKEN", "BRANCH_TAKEN", "JUMP", "OTHER", "NO_INST"},
      type);
}

SIM_EXPORT const char* rocprofiler_get_pc_sampling_instruction_not_issued_reason_name(
    int32_t reason) {
  return prefixed(
      "NOT_ISSUED_REASON_",
      {"NONE", "NO_INSTRUCTION_AVAILABLE", "ALU_DEPENDENCY", "WAITCNT", "INTERNAL_INSTRUCTION",
       "BARRIER_WAIT", "ARBITER_NOT_WIN", "ARBITER_WIN_EX_STALL", "OTHER_WAIT", "SLEEP_WAIT"},
      reason);
}

}  // namespace sim
