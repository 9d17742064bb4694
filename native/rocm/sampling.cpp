#include "rocm/sampling.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <string>

#include "collector/collector.h"
#include "rocm/code_objects.h"
#include "rocm/retained.h"

namespace rocnb::rocm {
namespace {

using namespace std::chrono_literals;

// rocprof-compute's defaults, in cycles and in microseconds.
constexpr uint64_t kStochasticInterval = 1 << 20, kHostTrapInterval = 512;
// Small, since the SDK clears many times this much memory at every flush.
constexpr size_t kBufferBytes = 512 << 10;
// What ROCr holds for one GPU between flushes. It drops any more without a word. Later releases
// give each chiplet a share of its own, which a small grid can fill alone.
constexpr uint64_t kDeviceBufferSamples = 32768;

std::atomic<double> kept_share{1};
std::atomic<uint64_t> arrived;
std::array<std::atomic<uint64_t>, kChipletMask + 1> arrived_from_chiplet;
// Filled once, before any callback. Sized for all values of the records' bit fields.
auto& reason_names = *new std::array<std::string, 16>;
auto& type_names = *new std::array<std::string, 32>;

template <typename Names>
void list_names(Names& names, const char* (*name_of)(int32_t), const std::string& last_word) {
  for (size_t value = 0; value < names.size(); ++value) {
    const std::string full = name_of(value) ? name_of(value) : "";
    const size_t at = full.find(last_word);
    names[value] = at == std::string::npos ? last_word + std::to_string(value)
                                           : full.substr(at + last_word.size());
  }
}

template <typename Sample>
SampleEvent locate(const Sample& sample) {
  SampleEvent event;
  event.time_ns = sample.timestamp;
  if (sample.dispatch_id) event.dispatch_id = sample.dispatch_id;
  // With no code object, the offset is a raw address that means nothing to us.
  if (sample.pc.code_object_id) event.code_object_id = sample.pc.code_object_id;
  event.offset = sample.pc.code_object_offset;
  return event;
}

SampleEvent decode(const rocprofiler_pc_sampling_record_stochastic_v0_t& sample) {
  SampleEvent event = locate(sample);
  event.issued = sample.wave_issued;
  event.instruction_type = type_names[sample.inst_type].c_str();
  if (!sample.wave_issued) event.reason = reason_names[sample.snapshot & kReasonMask].c_str();
  event.pipes_issuing = sample.snapshot >> kPipesIssuingShift & kPipesMask;
  event.pipes_stalled = sample.snapshot >> kPipesStalledShift & kPipesMask;
  return event;
}

template <typename Sample>
void count_chiplet(const void* payload) {
  if (has_size<Sample>(payload))
    ++arrived_from_chiplet[static_cast<const Sample*>(payload)->hw_id & kChipletMask];
}

void on_samples(Handle, Handle, rocprofiler_record_header_t** headers, size_t count, void*,
                uint64_t dropped_so_far) {
  using Stochastic = rocprofiler_pc_sampling_record_stochastic_v0_t;
  using HostTrap = rocprofiler_pc_sampling_record_host_trap_v0_t;
  // The SDK runs this on one thread at a time.
  static std::minstd_rand random;
  static uint64_t dropped_before;
  // Taking every n-th sample instead could fall in step with the kernel's loop.
  std::bernoulli_distribution keep(kept_share);
  std::vector<SampleEvent> events;
  int64_t invalid = 0, lost = dropped_so_far - std::exchange(dropped_before, dropped_so_far);
  for (size_t i = 0; i < count; ++i) {
    const auto [category, kind, payload] = *headers[i];
    if (category != ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING) continue;
    if (kind == ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE)
      count_chiplet<Stochastic>(payload);
    if (kind == ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE)
      count_chiplet<HostTrap>(payload);
    if (!keep(random)) continue;
    if (kind == ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE)
      ++invalid;
    else if (kind == ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE &&
             has_size<Stochastic>(payload))
      events.push_back(decode(*static_cast<const Stochastic*>(payload)));
    else if (kind == ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE &&
             has_size<HostTrap>(payload))
      events.push_back(locate(*static_cast<const HostTrap*>(payload)));
    else
      ++lost;
  }
  arrived += count;
  count_retained(count * kRetainedPerSample);
  collector::with_session([&](Session& session) {
    session.status().invalid_samples += invalid;
    session.status().dropped_records += lost;
    session.samples().add(events);
  });
}

const SamplingOffer* choose(const std::vector<SamplingOffer>& offers, const std::string& wanted) {
  for (const std::string& method : {wanted, std::string("stochastic"), std::string("host_trap")})
    for (const SamplingOffer& offer : offers)
      if (offer.method == method) return &offer;
  return nullptr;
}

}  // namespace

Sampling::Sampling(Handle context, std::vector<Agent>& agents, const Settings& wanted)
    : context_(context) {
  const TemporaryVariable beta("ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "1");
  list_names(reason_names, sdk().get_pc_sampling_instruction_not_issued_reason_name, "REASON_");
  list_names(type_names, sdk().get_pc_sampling_instruction_type_name, "TYPE_");
  check(sdk().create_buffer(context, kBufferBytes, kBufferBytes / 2,
                            ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_samples, nullptr, &buffer_),
        "create a buffer");
  for (Agent& agent : agents) {
    if (!agent.visible) continue;
    const auto offers = query_sampling_offers(agent);
    const SamplingOffer* offer = choose(offers, wanted.pc_sampling_method);
    if (!offer) {
      agent.gpu.sampling_problem = "unsupported";
      continue;
    }
    uint64_t interval = wanted.pc_sampling_interval;
    if (!interval)
      interval = offer->method == "stochastic" ? kStochasticInterval : kHostTrapInterval;
    interval = std::clamp(interval, offer->min_interval, offer->max_interval);
    if (sdk().configure_pc_sampling_service(context, agent.handle, offer->method_id, offer->unit,
                                            interval, buffer_, 0) != ROCPROFILER_STATUS_SUCCESS) {
      agent.gpu.sampling_problem = "refused";
      continue;
    }
    if (offer->method != "stochastic" && wanted.pc_sampling_method.empty())
      agent.gpu.sampling_problem = "fell_back";
    if (offer->min_interval == offer->max_interval) agent.gpu.sampling_problem = "adopted";
    agent.gpu.sampling_method = offer->method;
    chiplets_ = std::max(chiplets_, agent.gpu.record.xcds);
    stochastic_ = offer->method == "stochastic";
    agent.gpu.record.sampling_interval = interval_ = interval;
  }
}

void Sampling::start(uint64_t interval) {
  if (!interval_ || flusher_) return;
  kept_share = double(interval_) / std::max(interval, interval_);
  // At the default intervals, the device's buffer takes over 50 ms to fill.
  const bool is_default =
      interval_ == kStochasticInterval || (interval_ == kHostTrapInterval && !stochastic_);
  idle_period_ = is_default ? 20ms : 10ms;
  check(start_context(context_), "start PC sampling");
  // After its first flush or stop, ROCr no longer empties the device's buffer by itself.
  flusher_ = std::make_unique<Periodic>([this] { return flush(); });
}

void Sampling::stop() {
  if (!flusher_) return;
  flusher_.reset();
  flush();
  stop_context(context_);
  flush();
}

std::chrono::microseconds Sampling::flush() {
  if (!any_code_object_loaded()) return 1ms;
  sdk().flush_buffer(buffer_);
  uint64_t count = arrived.exchange(0);
  for (auto& own : arrived_from_chiplet) count = std::max(count, own.exchange(0) * chiplets_);
  if (count >= kDeviceBufferSamples)
    collector::note(
        "Samples came as fast as the GPU's buffer could be emptied, and ROCm does not report what "
        "it drops. Counts may be low: use a larger --pc-sampling-interval.");
  return count > kDeviceBufferSamples / 32 ? 1ms : idle_period_;
}

}  // namespace rocnb::rocm
