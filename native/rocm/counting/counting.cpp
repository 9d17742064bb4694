#include "rocm/counting/counting.h"

#include <poll.h>

#include <algorithm>

#include "collector/collector.h"
#include "collector/timeout.h"
#include "rocm/counting/counter_sets.h"
#include "rocm/queues/bypass.h"
#include "rocm/queues/event_loop.h"

namespace rocnb::rocm {
namespace {

// From before_launch to choose, which the SDK calls next on the same thread.
thread_local Handle chosen_config;

size_t unfinished_work() {
  size_t count = 0;
  collector::with_session([&](Session& session) { count = session.pending(); });
  return count;
}

void note_failure(const std::exception& problem) {
  collector::note(std::string(problem.what()) + " This profile is incomplete.");
}

std::string kernel_name(uint64_t kernel_id) {
  const collector::Lock lock;
  const Symbol* symbol = lock.catalog().symbol(kernel_id);
  return symbol ? symbol->name : "";
}

// The arguments of each launch have an address of their own, so that is left out.
std::string kernel_and_shape(const hsa_kernel_dispatch_packet_t& packet) {
  return {reinterpret_cast<const char*>(&packet.workgroup_size_x),
          reinterpret_cast<const char*>(&packet.kernarg_address)};
}

uint64_t session_id() {
  uint64_t id = 0;
  collector::with_session([&](Session& session) { id = session.id(); });
  return id;
}

}  // namespace

void Counting::declare(const Settings& wanted) {
  if (!define_counters(wanted)) return;
  const Handle context = create_context();
  if (sdk().configure_callback_dispatch_counting_service(context, choose, this, receive, this) ==
      ROCPROFILER_STATUS_SUCCESS)
    context_ = context;
}

void Counting::start(const Settings& settings) {
  std::unique_lock lock(mutex_);
  settings_ = settings;
  take(Turn::kNobody);  // in case the last session could not
  Sampler* const sampler = sampler_;
  const bool samples = settings.pc_sampling;
  const bool counts = !settings.counter_sets.empty();
  if (samples && sampler) sampler->begin(settings);
  if (samples && !sampler)
    collector::note("PC sampling is not set up in this process, so it has no samples.");
  if (counts && !context_)
    collector::note(
        "There are no counters: this process started without rocprofiler-sdk's counter service. "
        "To attach with counters, give their blocks to --attachable too.");
  if (counts && sampler && sampler->is_shared()) {
    collector::note("There are no counters: another process may be sampling this GPU.");
  } else if (counts && context_) {
    expect_sdk_tax();
    take(Turn::kCounters);
    wanted_ = true;
    lock.unlock();  // the gate's lock comes first
    guard_launches(this);
  } else if (samples && (awaited_ || turn_ == Turn::kCounters)) {
    collector::note("There are no PC samples: a kernel that an earlier profile counts still runs.");
  } else if (samples && sampler) {
    take(Turn::kSampler);
  }
}

void Counting::stop() {
  wanted_ = false;
  guard_launches(nullptr);
  const std::lock_guard lock(mutex_);
  take(Turn::kNobody);
  if (Sampler* const sampler = sampler_) sampler->end();
  configs_.clear();
  counted_.clear();
  launched_.clear();
  covered_.clear();
}

void Counting::forked() {
  new (&mutex_) std::mutex;  // its holder may not exist here
  wanted_ = false;
  awaited_ = 0;
  // The sampler belongs to the parent's connection to the driver. The SDK's counting is inherited
  // as it is, and stopping it would wait for a thread that stayed behind.
  sampler_ = nullptr;
  inherited_ = inherited_ || turn_ == Turn::kCounters;
  turn_ = Turn::kNobody;
}

// Turns change here because, once the SDK has seen a packet, it would make that wait for itself.
void Counting::before_packet(const hsa_kernel_dispatch_packet_t& packet, bool may_wait) try {
  const std::lock_guard lock(mutex_);
  if (!wanted_ || !sampler_ || !settings_.pc_sampling) return;
  const Turn next = covered_[kernel_and_shape(packet)] ? Turn::kSampler : Turn::kCounters;
  if (next != turn_ && may_wait && drain()) take(next);
} catch (const std::exception& problem) {
  note_failure(problem);
}

void Counting::before_launch(const rocprofiler_kernel_dispatch_info_t& launch,
                             const hsa_kernel_dispatch_packet_t* packet) try {
  if (Sampler* const sampler = sampler_) sampler->before_launch(gpu_number(launch.agent_id));
  if (!wanted_) return;
  const std::lock_guard lock(mutex_);
  const std::vector<Handle>& configs = configs_for(launch.agent_id);
  const auto& [grid, group] = std::tie(launch.grid_size, launch.workgroup_size);
  size_t& counted = counted_[{launch.agent_id, launch.kernel_id, grid.x, grid.y, grid.z, group.x,
                              group.y, group.z}];
  const uint64_t number =
      settings_.dispatch_spans.empty() ? 0 : ++launched_[kernel_name(launch.kernel_id)];
  if (turn_ == Turn::kCounters && !configs.empty() && is_selected(number))
    chosen_config = configs[counted++ % configs.size()];
  if (packet)
    covered_[kernel_and_shape(*packet)] = counted >= configs.size() || !is_selected(number + 1);
} catch (const std::exception& problem) {
  note_failure(problem);
}

// `--dispatch` removes the other launches afterwards, so no set may be spent on them.
bool Counting::is_selected(uint64_t number) const {
  const std::vector<uint64_t>& spans = settings_.dispatch_spans;  // first and last, in turn
  for (size_t i = 0; i + 1 < spans.size(); i += 2)
    if (spans[i] <= number && number <= spans[i + 1]) return true;
  return spans.empty();
}

const std::vector<Handle>& Counting::configs_for(Handle agent) {
  const auto [entry, added] = configs_.try_emplace(agent);
  if (added) entry->second = counter_configs(agent, settings_.counter_sets);
  return entry->second;
}

// False if nothing finishes for too long. The turn then stays as it is.
bool Counting::drain() const {
  Timeout timeout(std::max<uint64_t>(settings_.wait, 5));
  for (size_t left; (left = awaited_ + unfinished_work()); poll(nullptr, 0, 1))
    if (!wanted_ || timeout.has_expired(left)) return false;
  return true;
}

void Counting::take(Turn turn) {
  if (turn_ == Turn::kCounters && !inherited_ && !switch_counters(false)) return;
  if (turn_ == Turn::kSampler) sampler_.load()->stop();
  turn_ = Turn::kNobody;
  if (turn == Turn::kCounters && !switch_counters(true))
    throw std::runtime_error("rocprofiler-sdk could not start counting.");
  if (turn == Turn::kSampler) sampler_.load()->start();
  turn_ = turn;
}

// The SDK makes later launches wait for those that it takes to be running. If it counts one whose
// completion it is just handling, they wait for ever.
bool Counting::switch_counters(bool on) {
  Status status = ROCPROFILER_STATUS_ERROR;
  between_completions([&] { status = (on ? start_context : stop_context)(context_); });
  return status == ROCPROFILER_STATUS_SUCCESS;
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
