#include "rocm/sampling/sampler.h"

#include <algorithm>

#include "collector/collector.h"

namespace rocnb::rocm {
namespace {

using Names = std::vector<std::string>;

// For all values of a record's bit field. Never freed, as samples hold their names by address.
const Names& list_names(size_t count, const char* (*name_of)(int32_t),
                        const std::string& last_word) {
  auto& names = *new Names(count);
  for (size_t value = 0; value < count; ++value) {
    const std::string full = name_of(value) ? name_of(value) : "";
    const size_t at = full.find(last_word);
    names[value] = at == std::string::npos ? last_word + std::to_string(value)
                                           : full.substr(at + last_word.size());
  }
  return names;
}

const char* reason_name(uint32_t reason) {
  static const Names& names = list_names(
      kReasonMask + 1, sdk().get_pc_sampling_instruction_not_issued_reason_name, "REASON_");
  return names[reason].c_str();
}

const char* type_name(uint32_t type) {
  static const Names& names = list_names(32, sdk().get_pc_sampling_instruction_type_name, "TYPE_");
  return names[type].c_str();
}

template <typename Record>
SampleEvent locate(const Record& sample) {
  SampleEvent event;
  event.time_ns = sample.timestamp;
  event.exec_mask = sample.exec_mask;
  if (sample.dispatch_id) event.dispatch_id = sample.dispatch_id;
  // With no code object, the offset is a raw address that means nothing to us.
  if (sample.pc.code_object_id) event.code_object_id = sample.pc.code_object_id;
  event.offset = sample.pc.code_object_offset;
  return event;
}

const SamplingOffer* nearest(const std::vector<SamplingOffer>& offers, const std::string& wanted) {
  for (const std::string& method : {wanted, std::string("stochastic"), std::string("host_trap")})
    for (const SamplingOffer& offer : offers)
      if (offer.method == method) return &offer;
  return nullptr;
}

}  // namespace

// rocprof-compute's defaults, in cycles and in microseconds.
uint64_t default_interval(const std::string& method) {
  return method == "stochastic" ? 1 << 20 : 512;
}

std::optional<SamplingOffer> choose_sampling(Gpu& gpu, const Settings& settings) {
  const std::string& method =
      settings.pc_sampling_method.empty() ? settings.default_method : settings.pc_sampling_method;
  const auto offers = query_sampling_offers(gpu);
  const SamplingOffer* offer = nearest(offers, method);
  if (!offer) {
    gpu.sampling_problem = "unsupported";
    return std::nullopt;
  }
  // The methods count in different units, so arm()'s interval is for its own method alone.
  const SamplingOffer* by_default = nearest(offers, settings.default_method);
  uint64_t interval = settings.pc_sampling_interval;
  if (!interval && offer == by_default) interval = settings.default_interval;
  if (!interval) interval = default_interval(offer->method);
  gpu.sampling_method = offer->method;
  gpu.record.sampling_interval = std::clamp(interval, offer->min_interval, offer->max_interval);
  if (offer->method != "stochastic" && method.empty()) gpu.sampling_problem = "fell_back";
  if (offer->is_taken()) gpu.sampling_problem = "adopted";
  return *offer;
}

double share_to_keep(uint64_t configured_interval, const Settings& settings) {
  return double(configured_interval) / std::max(settings.pc_sampling_interval, configured_interval);
}

// Taking every n-th sample instead could fall in step with the kernel's loop.
bool SampleBatch::keeps() {
  static thread_local std::minstd_rand random;
  return keep_(random);
}

void SampleBatch::add(const StochasticRecord& sample) {
  if (!keeps()) return;
  SampleEvent& event = events_.emplace_back(locate(sample));
  event.issued = sample.wave_issued;
  event.instruction_type = type_name(sample.inst_type);
  if (!sample.wave_issued) event.reason = reason_name(sample.snapshot & kReasonMask);
  event.pipes_issuing = sample.snapshot >> kPipesIssuingShift & kPipesMask;
  event.pipes_stalled = sample.snapshot >> kPipesStalledShift & kPipesMask;
  event.wave_count = sample.wave_count;
}

void SampleBatch::add(const HostTrapRecord& sample) {
  if (keeps()) events_.push_back(locate(sample));
}

void SampleBatch::deliver() {
  collector::with_session([&](Session& session) {
    session.status().invalid_samples += invalid_;
    session.status().dropped_records += lost_;
    session.add_samples(events_);
  });
}

}  // namespace rocnb::rocm
