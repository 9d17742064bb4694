// Samples the stacks of this process's threads, from a thread of its own that needs no GIL.
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <random>
#include <system_error>
#include <unordered_map>

#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/periodic.h"
#include "host/python/awaits.h"
#include "host/python/origins.h"
#include "host/python/stacks.h"
#include "host/python/workers.h"
#include "host/stacks/snapshots.h"
#include "host/stacks/stack_log.h"
#include "host/stacks/tasks.h"
#include "host/stacks/unwinder.h"

namespace rocnb::host {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

struct Thread {
  int64_t id = 0;
  uint64_t last_tick = 0;
  int64_t cpu_ns = 0;
  bool has_run = false;  // one that sleeps through the whole profile is no part of it
  bool is_profilers = false;
  std::string name;
  std::optional<Stack> now;  // valid for as long as the thread uses no CPU
  Stack last_running{{{"(no stack)", ""}}};
  std::vector<Interval> owed;  // time for which the next stack of the running thread will stand
  Snapshot* snapshot = nullptr;
  Workers workers;
};

class Sampler {
 public:
  explicit Sampler(const Settings& settings)
      : period_ns_(kSecond / settings.sample_hz),
        keeps_stacks_(settings.stacks),
        keeps_lines_(settings.origins),
        by_cpu_(settings.sample_clock == "cpu"),
        starter_(settings.cell ? thread_id() : getpid()) {
    if (python()) reader_.emplace(*python(), Memory::kGuarded);
    // The task that starts a profile may well await before it launches anything.
    if (const uintptr_t state = reader_ && settings.cell ? python()->this_thread() : 0) {
      const uintptr_t task = reader_->running_task(state);
      (collector::Lock(), awaits::note_sampled(thread_id(), task));
    }
    if (keeps_stacks_ && !settings.cell) unwinder_.emplace(), snapshots_.emplace();
  }

  // Gives the time until the next one, which varies so as not to keep step with a loop.
  std::chrono::microseconds tick() {
    const int64_t now = now_ns();
    const Interval passed{last_ns_, now, now - last_ns_};
    last_ns_ = now;
    const bool recording = ticks_++ && collector::recording();
    for (const PythonThread& found : threads_to_sample()) sample(found, passed, recording);
    for (auto entry = threads_.begin(); entry != threads_.end();) {
      Thread& thread = entry->second;
      if (thread.last_tick == ticks_ || tasks::exists(thread.id)) {
        ++entry;
        continue;
      }
      settle(thread, thread.last_running);
      if (thread.snapshot) snapshots_->close(*thread.snapshot);
      entry = threads_.erase(entry);
    }
    if (has_logged_) flush(now - kSecond / 5);
    // The first tick is on the thread that starts the profile, whose time is not ours.
    if (ticks_ > 1) own_cpu_ns_ = tasks::cpu_ns(thread_id());
    const int64_t pause = period_ns_ * (75 + random_() % 51) / 100 - (now_ns() - now);
    return std::chrono::microseconds(std::max<int64_t>(pause / 1000, 20));
  }

  void finish() {
    for (auto& [id, thread] : threads_) {
      take_snapshot(thread);
      settle(thread, thread.last_running);
    }
    if (has_logged_) flush(INT64_MAX);
    if (has_logged_ || !unwinder_)
      collector::with_session([&](Session& session) {
        session.store().add(SamplerCostRecord{int64_t(ticks_), own_cpu_ns_});
      });
  }

 private:
  // A thread that runs no Python has the state 0.
  std::vector<PythonThread> threads_to_sample() {
    std::vector<PythonThread> found = reader_ ? reader_->threads() : std::vector<PythonThread>{};
    if (unwinder_)
      for (const int64_t id : tasks::all()) found.push_back({id, 0});
    return found;
  }

  void sample(const PythonThread& found, Interval passed, bool recording) {
    const int64_t cpu_ns = tasks::cpu_ns(found.id);
    if (cpu_ns < 0) return;
    Thread& thread = threads_[found.id];
    if (std::exchange(thread.last_tick, ticks_) == ticks_) return;
    thread.id = found.id;
    const int64_t used_ns = std::min(cpu_ns - std::exchange(thread.cpu_ns, cpu_ns), passed.time_ns);
    if (used_ns) thread.now.reset();
    take_snapshot(thread);
    if (!recording || thread.is_profilers) return;
    const bool is_main = thread.id == starter_ || thread.id == getpid();
    if (!(thread.has_run |= used_ns || is_main)) return;
    if (keeps_stacks_ && (thread.name.empty() || ticks_ % 16 == 0)) learn_name(thread);
    if (thread.is_profilers || !(keeps_stacks_ || is_main || calls_gpu(thread))) return;

    if (!thread.now) {
      thread.now = found.state ? python_stack(*reader_, found) : blocked_stack(thread);
      if (thread.now && found.state)
        thread.now->state = by_cpu_ ? "running" : tasks::state(thread.id);
    }
    if (keeps_lines_ && thread.now && (is_main || calls_gpu(thread))) keep_line(thread, passed);
    if (!keeps_stacks_) return;
    if (!by_cpu_ && thread.now) {
      if (found.state) settle(thread, *thread.now);
      return keep(thread, *thread.now, passed);
    }
    if (by_cpu_ && !used_ns) return;
    thread.owed.push_back({passed.start_ns, passed.end_ns, by_cpu_ ? used_ns : passed.time_ns});
    if (!found.state) return request_snapshot(thread);
    if (thread.now && tasks::is_running(thread.id))
      settle(thread, thread.last_running = *thread.now);
  }

  std::optional<Stack> blocked_stack(const Thread& thread) {
    const auto position = by_cpu_ ? std::nullopt : tasks::where_blocked(thread.id);
    if (!position) return {};
    const int64_t before_ns = tasks::cpu_ns(thread.id);
    // It is just past its system call, which may be the last instruction of a function.
    Stack stack = unwinder_->stack({position->instruction - 1, position->stack, {}});
    if (tasks::cpu_ns(thread.id) != before_ns) return {};
    return stack;
  }

  void request_snapshot(Thread& thread) {
    // A thread that blocks signals never answers.
    if (thread.owed.size() > size_t(2 * kSecond / period_ns_)) settle(thread, no_stack_);
    if (!snapshots_->claim_signal())
      return collector::note(
          "Threads that were running have no stacks, because the program handles SIGURG itself.");
    if (!thread.snapshot) thread.snapshot = snapshots_->open(thread.id);
    if (thread.snapshot) snapshots_->request(*thread.snapshot);
  }

  void take_snapshot(Thread& thread) {
    Snapshot* const taken = thread.snapshot;
    if (!taken || taken->state != Snapshot::kReady) return;
    thread.last_running =
        unwinder_->stack({taken->rip, taken->rsp, taken->rbp}, taken->top_of_stack());
    taken->state = Snapshot::kIdle;
    settle(thread, thread.last_running);
  }

  void settle(Thread& thread, Stack& stack) {
    for (const Interval interval : std::exchange(thread.owed, {})) keep(thread, stack, interval);
  }

  void keep(const Thread& thread, Stack& stack, Interval interval) {
    has_logged_ = true;
    collector::with_session(
        [&](Session& session) { log_.add(session, thread.id, stack, interval); });
  }

  void flush(int64_t before_ns) {
    collector::with_session([&](Session& session) { log_.flush(session, before_ns); });
  }

  void keep_line(Thread& thread, Interval passed) {
    const Stack& stack = *thread.now;
    if (stack.innermost_own == kUnknown) return;
    const Frame& frame = stack.frames[stack.innermost_own];
    const int32_t workers = stack.input == Input::kLoaderWorkers
                                ? thread.workers.count(thread.id, frame.line, passed.end_ns)
                            : stack.input == Input::kLoaderAlone ? 0
                                                                 : kUnknown;
    collector::with_session([&](Session& session) {
      const char* name = stack.input == Input::kIterator ? "iterator" : "DataLoader";
      const Text input = stack.input == Input::kNone ? Text{} : session.store().intern(name);
      const Text state = stack.state && !by_cpu_ ? session.store().intern(stack.state) : Text{};
      session.keep(HostLineRecord{thread.id, passed.start_ns, passed.end_ns,
                                  session.store().intern(frame.file), input, state, frame.line,
                                  workers, stack.compiling});
    });
  }

  void learn_name(Thread& thread) {
    const std::string name = tasks::name(thread.id);
    thread.is_profilers = unwinder_ && name == "rocnb" && thread.id != getpid();
    if (thread.is_profilers) thread.owed.clear();
    if (thread.is_profilers || name.empty() || std::exchange(thread.name, name) == name) return;
    collector::with_session([&](Session& session) {
      session.keep(OsThreadRecord{thread.id, session.store().intern(name)});
    });
  }

  static bool calls_gpu(const Thread& thread) {
    const collector::Lock lock;
    return uses_gpu(thread.id);
  }

  const int64_t period_ns_;
  const bool keeps_stacks_, keeps_lines_, by_cpu_;
  const int64_t starter_;
  std::optional<PythonReader> reader_;
  std::optional<Unwinder> unwinder_;
  std::optional<Snapshots> snapshots_;
  std::unordered_map<int64_t, Thread> threads_;
  Stack no_stack_ = Thread{}.last_running;
  StackLog log_;
  bool has_logged_ = false;
  std::minstd_rand random_;
  uint64_t ticks_ = 0;
  int64_t last_ns_ = 0, own_cpu_ns_ = 0;
};

class Sampling : public Source {
  void start(const Settings& settings) override try {
    if (!settings.sample_hz || tasks::is_function_tracer()) return;
    if (!settings.stacks && !python()) return;
    if (const std::string problem = python_problem(); !problem.empty()) collector::note(problem);
    if (char probe, copy; !copy_if_mapped(uintptr_t(&probe), &copy, 1))
      return collector::note(
          "No stacks were sampled, because this sandbox forbids process_vm_readv, even on the "
          "process's own memory. Allow that system call.");
    awaits::reset();
    sampler_ = std::make_unique<Sampler>(settings);
    // Here, so that a thread that starts and blocks before the ticker is scheduled counts as run.
    std::optional first_pause = sampler_->tick();
    ticker_ =
        std::make_unique<Periodic>([this, first_pause]() mutable -> std::chrono::microseconds {
          if (first_pause) return *std::exchange(first_pause, std::nullopt);
          try {
            return sampler_->tick();
          } catch (const std::bad_alloc&) {
            collector::with_session([](Session& session) { ++session.status().dropped_records; });
            return std::chrono::seconds(1);
          }
        });
  } catch (const std::system_error&) {
    collector::note("No stacks were sampled, because no thread could be started for it.");
  }

  void close() override {
    ticker_.reset();
    if (sampler_) sampler_->finish();
    sampler_.reset();
  }

  void stop() override {}

  void forked() override {
    (void)ticker_.release();
    (void)sampler_.release();
    Snapshots::forked();
  }

  std::unique_ptr<Sampler> sampler_;
  std::unique_ptr<Periodic> ticker_;
};

const bool added_sampling = (collector::add_source(*new Sampling), true);

}  // namespace
}  // namespace rocnb::host
