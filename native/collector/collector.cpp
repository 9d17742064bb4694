#include "collector/collector.h"

#include <pthread.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "collector/hooks.h"

namespace rocnb::collector {
namespace {

struct Completion {
  int64_t dispatch_id, start_ns, end_ns;
};

struct State {
  std::mutex forking;  // taken before `mutex`
  std::mutex mutex;
  Catalog catalog;
  std::unique_ptr<Session> session;
  std::function<void()> on_first_use;
  uint64_t sessions_started = 0;
  std::vector<Source*> sources;  // changed under both mutexes

  std::vector<Completion> taken;

  alignas(64) std::mutex completing;  // taken after `mutex`
  std::vector<Completion> completions;

  // Orders starting and stopping. Taken before `mutex`.
  alignas(64) std::recursive_mutex control;
  Settings settings;
};

std::atomic<bool> session_active, session_recording;
std::atomic<void (*)()> runtime_start_hook;
thread_local volatile bool locked_here;

State& state();

void before_fork() {
  state().forking.lock();
  state().mutex.lock();
  state().completing.lock();
}

void after_fork() {
  state().completing.unlock();
  state().mutex.unlock();
  state().forking.unlock();
}

void after_fork_in_child() {
  State& child = state();
  session_active = session_recording = false;
  (void)child.session.release();  // freeing it would copy all its pages
  child.on_first_use = nullptr;
  after_fork();
  new (&child.control) std::recursive_mutex;  // its holder may not exist here
  forget_thread_id();
  for (Source* source : child.sources) source->forked();
}

// Never destroyed: runtimes call back while the process exits.
State& state() {
  static State* const instance = [] {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
    return new State;
  }();
  return *instance;
}

}  // namespace

Lock::Lock() {
  locked_here = true;
  state().mutex.lock();
}

Lock::~Lock() {
  state().mutex.unlock();
  locked_here = false;
}

bool is_locked_here() { return locked_here; }

void on_runtime_start(void (*hook)()) { runtime_start_hook = hook; }

void runtime_starts() {
  if (const auto hook = runtime_start_hook.load()) hook();
}

Session* Lock::session() const {
  if (state().on_first_use) std::exchange(state().on_first_use, nullptr)();
  return state().session.get();
}

Catalog& Lock::catalog() const { return state().catalog; }

std::unique_lock<std::mutex> hold_off_fork() { return std::unique_lock(state().forking); }

bool active() { return session_active.load(std::memory_order_acquire); }

bool recording() { return session_recording.load(std::memory_order_relaxed); }

void complete_launch(int64_t dispatch_id, int64_t start_ns, int64_t end_ns) try {
  const std::lock_guard lock(state().completing);
  if (active()) state().completions.push_back({dispatch_id, start_ns, end_ns});
} catch (const std::bad_alloc&) {
  // The session then reports a launch that never ended.
}

void take_completions(Session& session) {
  State& self = state();
  self.taken.clear();
  {
    const std::lock_guard lock(self.completing);
    self.taken.swap(self.completions);
  }
  for (const auto& [id, start_ns, end_ns] : self.taken) {
    try {
      session.complete_launch(id, start_ns, end_ns);
    } catch (const std::bad_alloc&) {
      ++session.status().dropped_records;
    }
  }
}

void follow_gate(Session& session) {
  if (session.recording() == recording()) return;
  session_recording = session.recording();
  for (Source* source : state().sources) source->gate(session);
}

void add_source(Source& source) {
  const std::lock_guard control(state().control);
  {
    const Lock lock;
    state().sources.push_back(&source);
  }
  if (active()) source.start(state().settings);
}

bool start(const Settings& settings, std::function<void()> on_first_use) {
  State& self = state();
  const std::lock_guard control(self.control);
  if (active()) return false;
  self.settings = settings;
  {
    const Lock lock;
    self.session = std::make_unique<Session>(++self.sessions_started, settings, self.catalog);
    self.on_first_use = std::move(on_first_use);
    session_active = true;
    session_recording = self.session->recording();
  }
  // A copy, since starting one source may add another.
  for (Source* source : std::vector(self.sources)) source->start(settings);
  return true;
}

void close() {
  const std::lock_guard control(state().control);
  if (!active()) return;
  with_session([](Session& session) {
    session.close();
    follow_gate(session);
  });
  for (Source* source : state().sources) source->close();
}

size_t pending() {
  const std::lock_guard control(state().control);
  if (!active()) return 0;
  size_t count = 0;
  // Work moves from a backlog to the session, so counting in this order misses none.
  for (Source* source : state().sources) count += source->backlog();
  with_session([&](Session& session) { count += session.pending(); });
  return count;
}

Batch drain() {
  Batch batch;
  with_session([&](Session& session) { batch = session.drain(); });
  return batch;
}

Batch stop() {
  const std::lock_guard control(state().control);
  if (!active()) return {};
  close();
  for (Source* source : state().sources) source->stop();
  with_session([](Session&) {});  // for the last completions
  const Lock lock;
  session_active = false;
  return std::exchange(state().session, nullptr)->finish();
}

}  // namespace rocnb::collector
