#include "rocm/counting.h"

#include <poll.h>

#include "collector/clock.h"
#include "collector/collector.h"
#include "rocm/counter_sets.h"
#include "rocm/queue_gate.h"

namespace rocnb::rocm {
namespace {

// From before_launch to choose, which the SDK calls next on the same thread.
thread_local Handle chosen_config;

size_t unfinished_work() {
  size_t count = 0;
  collector::with_session([&](Session& session) { count = session.pending(); });
  return count;
}

uint64_t session_id() {
  uint64_t id = 0;
  collector::with_session([&](Session& session) { id = session.id(); });
  return id;
}

}  // namespace

Counting::Counting(Handle context, Sampling* sampling)
    : context_(context),
      sampling_(sampling),
      available_(sdk().has_counters &&
                 sdk().configure_callback_dispatch_counting_service(
                     context, choose, this, receive, this) == ROCPROFILER_STATUS_SUCCESS) {}

void Counting::start(const Settings& settings) {
  const std::lock_guard lock(mutex_);
  settings_ = settings;
  const bool samples = settings.number("pc_sampling");
  const bool counts = !settings.list("counter_sets").empty();
  if (samples && !sampling_)
    collector::note("PC sampling is not set up in this process, so it has no samples.");
  if (counts && !available_)
    collector::note("rocprofiler-sdk would not collect counters in this process.");
  if (counts && available_) {
    take(Turn::kCounters);
    wanted_ = true;
    handle_packets_one_at_a_time(true);
  } else if (samples && awaited_) {
    collector::note("There are no PC samples: a kernel that an earlier profile counts still runs.");
  } else if (samples && sampling_) {
    take(Turn::kSampler);
  }
}

void Counting::stop() {
  wanted_ = false;
  handle_packets_one_at_a_time(false);
  const std::lock_guard lock(mutex_);
  take(Turn::kNobody);
  configs_.clear();
  counted_.clear();
}

void Counting::forked() {
  new (&mutex_) std::mutex;  // its holder may not exist here
  wanted_ = false;
  awaited_ = 0;
  // The sampler belongs to the parent's connection to the driver. The SDK's counting is inherited
  // as it is, and stopping it would wait for a thread that stayed behind.
  sampling_ = nullptr;
  inherited_ = inherited_ || turn_ == Turn::kCounters;
  turn_ = Turn::kNobody;
}

void Counting::before_launch(const rocprofiler_kernel_dispatch_info_t& launch, bool may_wait) try {
  if (!wanted_) return;
  const std::lock_guard lock(mutex_);
  const std::vector<Handle>& configs = configs_for(launch.agent_id);
  const auto& [grid, group] = std::tie(launch.grid_size, launch.workgroup_size);
  size_t& counted = counted_[{launch.agent_id, launch.kernel_id, grid.x, grid.y, grid.z, group.x,
                              group.y, group.z}];
  const bool shares = sampling_ && settings_.number("pc_sampling");
  const Turn next = shares && counted >= configs.size() ? Turn::kSampler : Turn::kCounters;
  if (next != turn_ && may_wait && drain()) take(next);
  if (turn_ != Turn::kCounters || configs.empty()) return;
  chosen_config = configs[counted++ % configs.size()];
} catch (const std::exception& problem) {
  collector::note(std::string(problem.what()) + " This profile is incomplete.");
}

const std::vector<Handle>& Counting::configs_for(Handle agent) {
  const auto [entry, added] = configs_.try_emplace(agent);
  if (added) entry->second = counter_configs(agent, settings_);
  return entry->second;
}

// False if nothing finishes for too long. The turn then stays as it is.
bool Counting::drain() const {
  const int64_t patience_ns = settings_.number("wait") * 1'000'000'000;
  size_t fewest = SIZE_MAX;
  int64_t since = 0;
  for (size_t left; (left = awaited_ + unfinished_work()); poll(nullptr, 0, 1)) {
    if (left < fewest) fewest = left, since = now_ns();
    if (!wanted_ || now_ns() - since > patience_ns) return false;
  }
  return true;
}

void Counting::take(Turn turn) {
  if (turn_ == Turn::kCounters && !inherited_) sdk().stop_context(context_);
  if (turn_ == Turn::kSampler) sampling_->stop();
  turn_ = Turn::kNobody;
  if (turn == Turn::kCounters) check(sdk().start_context(context_), "start counting");
  if (turn == Turn::kSampler) sampling_->start(settings_.number("pc_sampling_interval"));
  turn_ = turn;
}

void Counting::choose(rocprofiler_dispatch_counting_service_data_t, Handle* config,
                      uint64_t* session, void* self) {
  if (!(*config = std::exchange(chosen_config, 0))) return;
  *session = session_id();
  ++static_cast<Counting*>(self)->awaited_;
}

void Counting::receive(rocprofiler_dispatch_counting_service_data_t launch,
                       rocprofiler_counter_record_t* records, size_t count, uint64_t session_id,
                       void* self) {
  const auto sums = sum_by_counter(records, count);
  collector::with_session([&](Session& session) {
    if (session.id() != session_id) return;
    for (const auto& [name, value] : sums)
      session.keep(CounterRecord{int64_t(launch.dispatch_info.dispatch_id), value,
                                 session.store().intern(name)});
  });
  --static_cast<Counting*>(self)->awaited_;
}

}  // namespace rocnb::rocm
