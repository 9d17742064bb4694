#include "rocm/sampling/rocr_sampler.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "collector/collector.h"
#include "rocm/code/addresses.h"
#include "rocm/code/unreported.h"
#include "rocm/queues/gate.h"
#include "rocm/releases.h"
#include "rocm/sampling/ring_slots.h"

namespace rocnb::rocm {
namespace {

// ROCr starts to empty half of the buffer when that is 80% full. At the default interval the
// smallest leaves its thread about 20 ms to begin.
constexpr uint64_t kSmallestBuffer = 8 << 20, kLargestBuffer = 64 << 20;
constexpr size_t kLatencyMicroseconds = 1000;

std::atomic<uint64_t> sessions_created;

HsaHandle rocr_agent(const Gpu& gpu) {
  struct Search {
    uint64_t driver_id;
    HsaHandle found;
  } search{agents()[gpu.record.gpu].driver_id, 0};
  rocr().hsa_iterate_agents(
      [](HsaHandle agent, void* data) -> int32_t {
        uint32_t id = 0;
        rocr().hsa_agent_get_info(agent, HSA_AMD_AGENT_INFO_DRIVER_UID, &id);
        if (auto& search = *static_cast<Search*>(data); id == search.driver_id)
          search.found = agent;
        return HSA_STATUS_SUCCESS;
      },
      &search);
  return search.found;
}

bool is_taken(const Gpu& gpu) {
  const auto offers = query_sampling_offers(gpu);
  return std::any_of(offers.begin(), offers.end(), [](const auto& one) { return one.is_taken(); });
}

// After the driver has refused a session, ROCr refuses that method for the rest of the process.
bool is_still_offered(const Gpu& gpu) {
  const auto offers = query_sampling_offers(gpu);
  const uint64_t interval = gpu.record.sampling_interval;
  return std::any_of(offers.begin(), offers.end(), [&](const SamplingOffer& offer) {
    return offer.method == gpu.sampling_method && offer.min_interval <= interval &&
           interval <= offer.max_interval && !(offer.power_of_two && interval & (interval - 1));
  });
}

size_t buffer_bytes(const Gpu& gpu) {
  const uint64_t rate = default_interval(gpu.sampling_method) / gpu.record.sampling_interval;
  return std::clamp(kSmallestBuffer * rate, kSmallestBuffer, kLargestBuffer);
}

// Most samples in a row are of one code object.
class CodeFinder {
 public:
  std::optional<rocprofiler_pc_t> find(uint64_t address, int64_t time_ns) {
    if (!last_ || !last_->holds(address) || time_ns < last_->loaded_ns ||
        time_ns > last_->unloaded_ns)
      last_ = code_addresses().find(address, time_ns);
    if (!last_) return std::nullopt;
    return rocprofiler_pc_t{uint64_t(last_->code_object_id), address - last_->base};
  }

 private:
  std::optional<CodeAddresses::Range> last_;
};

}  // namespace

// ROCr numbers the sessions that it is asked for, even one that it refuses for its interval of 0.
bool sampler_is_held_by_another_tool() {
  const std::vector<Gpu> gpus = visible_gpus();
  const auto taken = std::find_if(gpus.begin(), gpus.end(), is_taken);
  if (taken == gpus.end()) return false;
  if (!started_rocr()) return other_contexts().any;
  HsaHandle number = 0;
  rocr().hsa_ven_amd_pcs_create(
      rocr_agent(*taken), HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1,
      HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS, 0, 0, 0,
      [](void*, size_t, size_t, CopySamples, void*) {}, nullptr, &number);
  return number && number > ++sessions_created;
}

void RocrSampler::begin(const Settings& settings) {
  const std::lock_guard lock(mutex_);
  std::vector<Gpu> gpus = visible_gpus();
  const auto& chosen = settings.gpu_ids;
  const bool held = sampler_is_held_by_another_tool();
  for (Gpu& gpu : gpus) {
    const int16_t number = gpu.record.gpu;
    if (!chosen.empty() && !std::count(chosen.begin(), chosen.end(), number)) continue;
    if (held || !can_sample_late(gpu.arch) || sampling_can_hang())
      gpu.sampling_problem = "refused";
    else if (choose_sampling(gpu, settings))
      sessions_.emplace(number,
                        GpuSession{gpu, share_to_keep(gpu.record.sampling_interval, settings)});
  }
  code_addresses().remember_unloaded(true);
  ring_slots().follow(true);
  collector::Lock().catalog().gpus = gpus;
}

// Opening takes milliseconds, which should not fall into the profiled code. A process that has used
// one GPU is likely to use that one again.
void RocrSampler::start() {
  const std::lock_guard lock(mutex_);
  started_ = true;
  const std::set<HsaHandle> used = agents_with_queues();
  for (auto& [number, session] : sessions_)
    if (used.size() == 1 && used.count(rocr_agent(session.gpu))) session.open();
}

void RocrSampler::before_launch(int16_t gpu) {
  if (!started_) return;
  const std::lock_guard lock(mutex_);
  if (const auto found = sessions_.find(gpu); started_ && found != sessions_.end())
    found->second.run();
}

void RocrSampler::stop() {
  const std::lock_guard lock(mutex_);
  started_ = false;
  for (auto& [number, session] : sessions_) session.close();
}

void RocrSampler::end() {
  const std::lock_guard lock(mutex_);
  sessions_.clear();
  ring_slots().follow(false);
  code_addresses().remember_unloaded(false);
  forget_unreported_code();
}

bool RocrSampler::is_shared() const {
  const std::vector<Gpu> gpus = visible_gpus();
  return std::any_of(gpus.begin(), gpus.end(), is_taken);
}

void RocrSampler::GpuSession::open() {
  if (state != State::kClosed) return;
  const OwnWork opening;
  if (!started_rocr() || !is_still_offered(gpu)) return fail("open", HSA_STATUS_ERROR);
  const int32_t status = rocr().hsa_ven_amd_pcs_create(
      rocr_agent(gpu),
      is_stochastic() ? HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1 : HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1,
      is_stochastic() ? HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES
                      : HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS,
      gpu.record.sampling_interval, kLatencyMicroseconds, buffer_bytes(gpu), receive, this,
      &handle);
  sessions_created += handle != 0;
  if (status != HSA_STATUS_SUCCESS) return fail("open", status);
  // ROCr remembers which half of the buffer its last session ended in, and the GPU does not.
  // A flush makes them agree.
  rocr().hsa_ven_amd_pcs_flush(handle);
  state = State::kOpen;
}

void RocrSampler::GpuSession::run() {
  open();
  if (state != State::kOpen) return;
  const OwnWork starting;
  state = State::kRunning;
  if (const int32_t status = rocr().hsa_ven_amd_pcs_start(handle); status != HSA_STATUS_SUCCESS) {
    close();
    fail("start", status);
  }
}

void RocrSampler::GpuSession::close() {
  if (state == State::kClosed || state == State::kFailed) return;
  const OwnWork closing;
  const bool ran = std::exchange(state, State::kClosed) == State::kRunning;
  int32_t status = ran ? rocr().hsa_ven_amd_pcs_stop(handle) : HSA_STATUS_SUCCESS;
  if (ran && status == HSA_STATUS_SUCCESS) status = rocr().hsa_ven_amd_pcs_flush(handle);
  rocr().hsa_ven_amd_pcs_destroy(std::exchange(handle, 0));
  deliver({}, 0, true);
  if (status != HSA_STATUS_SUCCESS) fail("stop", status);
}

void RocrSampler::GpuSession::fail(const std::string& step, int32_t status) {
  state = State::kFailed;
  std::ostringstream sentence;
  sentence << "ROCr could not " << step << " a sampling session on GPU " << gpu.record.gpu
           << " (status 0x" << std::hex << status << "), so its samples are missing. If no other "
           << "process samples it, restart and begin with rocnb.arm(sampler=\"sdk\").";
  collector::note(sentence.str());
}

// ROCr calls this for one session at a time, on its own thread or in a flush.
void RocrSampler::receive(void* session, size_t bytes, size_t lost, CopySamples copy,
                          void* source) try {
  const OwnWork receiving;
  std::vector<RawSample> samples(bytes / sizeof(RawSample));
  if (copy(source, bytes, samples.data()) != HSA_STATUS_SUCCESS)
    lost += std::exchange(samples, {}).size();
  if (lost)
    collector::note(
        "Samples came faster than the GPU's buffer could be emptied, so counts are low. Use a "
        "larger --pc-sampling-interval.");
  static_cast<GpuSession*>(session)->deliver(std::move(samples), lost, false);
} catch (const std::bad_alloc&) {
  collector::with_session(
      [&](Session& session) { session.status().dropped_records += bytes / sizeof(RawSample); });
}

void RocrSampler::GpuSession::deliver(std::vector<RawSample> samples, size_t lost, bool last) {
  samples.insert(samples.end(), undecided.begin(), undecided.end());
  undecided.clear();
  const bool stochastic = is_stochastic();
  CodeFinder code;
  std::set<uint64_t> unreported;
  for (RawSample& sample : samples) {
    if (stochastic && !decode_stochastic(sample)) continue;
    if (!code.find(sample.pc, sample.timestamp)) unreported.insert(sample.pc);
  }
  if (!unreported.empty()) find_unreported_code(unreported);
  SampleBatch batch(kept_share);
  batch.add_lost(lost);
  const auto add = [&](auto record, const RawSample& sample, uint64_t address) {
    const std::optional<int64_t> dispatch_id = ring_slots().find(gpu.record.gpu, sample, last);
    if (!dispatch_id) return undecided.push_back(sample);
    record.dispatch_id = *dispatch_id == kUnknown ? 0 : *dispatch_id;
    record.pc = code.find(address, sample.timestamp).value_or(rocprofiler_pc_t{});
    batch.add(record);
  };
  for (const RawSample& sample : samples) {
    if (!stochastic)
      add(decode_host_trap(sample), sample, sample.pc);
    else if (const auto record = decode_stochastic(sample))
      add(*record, sample, stochastic_address(sample, gpu.arch));
    else
      batch.add_invalid();
  }
  batch.deliver();
}

}  // namespace rocnb::rocm
