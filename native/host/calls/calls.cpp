#include "host/calls/calls.h"

#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <memory>
#include <string>
#include <system_error>

#include "collector/collector.h"
#include "collector/periodic.h"
#include "host/calls/lock_hooks.h"
#include "host/modules.h"
#include "host/python/abi.h"
#include "host/python/calls.h"
#include "host/records.h"
#include "host/stacks/tasks.h"

namespace rocnb::host::calls {

Ticks ticks;

namespace {

// Lives as long as its thread does, so that a hook never finds it gone.
struct ThreadCalls {
  void lock() {
    while (locked.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  void unlock() { locked.store(false, std::memory_order_release); }

  const int64_t id = thread_id();
  ThreadCalls* next_new = nullptr;
  std::atomic<bool> locked{false};
  CallTree tree;
  char last_name[16] = "";
  // The publisher's own.
  MallocVector<int32_t> rows;
};

std::atomic<bool> counting;
std::atomic<int64_t> lost;
std::atomic<ThreadCalls*> new_threads;

struct Local {
  ThreadCalls* calls;
  bool busy;  // a signal handler, or a malloc that locks, may come back in
};
thread_local Local local;

template <typename Use>
void with_own(Use use) {
  Local& own = local;
  if (own.busy || !counting.load(std::memory_order_relaxed)) return;
  own.busy = true;
  try {
    if (!own.calls) {
      own.calls = new (Malloc<ThreadCalls>().allocate(1)) ThreadCalls;
      while (!new_threads.compare_exchange_weak(own.calls->next_new, own.calls)) {
      }
    }
    const std::lock_guard lock(*own.calls);
    if (counting.load(std::memory_order_relaxed)) use(*own.calls);
  } catch (const std::bad_alloc&) {
    ++lost;
  }
  own.busy = false;
}

// Moves what the threads have counted into the session.
class Publisher {
 public:
  void publish(bool last) {
    for (ThreadCalls* thread = new_threads.exchange(nullptr); thread; thread = thread->next_new)
      threads_.push_back(thread);
    modules_.refresh();
    ns_each_ = ticks.nanoseconds_each();
    for (ThreadCalls*& thread : threads_) {
      const bool ended = !tasks::exists(thread->id);
      publish(*thread, last);
      if (!ended) continue;
      thread->~ThreadCalls();
      std::free(std::exchange(thread, nullptr));
    }
    threads_.erase(std::remove(threads_.begin(), threads_.end(), nullptr), threads_.end());
    if (!last) return;
    rows_written_ = 0;
    modules_ = {};  // a file may be replaced before the next session
  }

 private:
  void publish(ThreadCalls& thread, bool last) {
    std::string name = tasks::name(thread.id);
    std::unique_lock lock(thread);
    const CallTree::Gains gains = thread.tree.take_gains(ticks.now());
    if (last) thread.tree = {};
    if (name.empty()) name = thread.last_name;
    lock.unlock();
    if (gains.nodes.empty()) return;
    find_files(gains, thread.rows.size());
    collector::with_session([&](Session& session) {
      if (!name.empty()) session.keep(OsThreadRecord{thread.id, session.store().intern(name)});
      write(session, thread, gains);
      session.status().dropped_records += lost.exchange(0);
    });
    if (last) thread.rows = MallocVector<int32_t>();
  }

  // Beforehand, since launches would wait for the collector's lock while the process's map is read.
  void find_files(const CallTree::Gains& gains, size_t first_new) const {
    const auto find = [&](uintptr_t address) {
      if (const Module* module = modules_.holding(address)) module->file();
    };
    for (size_t index = first_new; index < gains.nodes.size(); ++index)
      find(gains.nodes[index].callee.caller);
    for (const CallTree::Wait& wait : gains.waits)
      find(wait.lock), find(gains.nodes[wait.node].callee.caller);
  }

  void write(Session& session, ThreadCalls& thread, const CallTree::Gains& gains) {
    Store& store = session.store();
    for (size_t index = 0; index < gains.nodes.size(); ++index) {
      const auto& [callee, parent, count, spent] = gains.nodes[index];
      if (index == thread.rows.size()) {
        CallNodeRecord node{
            thread.id,       kUnknown,    parent == kUnknown ? kUnknown : thread.rows[parent],
            callee.function, callee.file, callee.line};
        if (callee.name) node.function = store.intern(callee.name);
        locate(store, callee.caller, node.file, node.offset);
        store.add(node);
        thread.rows.push_back(rows_written_++);
      }
      if (count || spent) store.add(CallTotalRecord{count, ns(spent), thread.rows[index]});
    }
    for (const CallTree::Wait& wait : gains.waits) {
      const Callee& callee = gains.nodes[wait.node].callee;
      ContentionRecord record{
          thread.id,  int64_t(wait.lock), kUnknown,         kUnknown,
          wait.count, ns(wait.ticks),     ns(wait.longest), store.intern(callee.name)};
      locate(store, wait.lock, record.lock_file, record.lock_offset);
      locate(store, callee.caller, record.file, record.offset);
      session.keep(record);
    }
    if (gains.is_flattened) session.note(kFlattenedNote);
  }

  void locate(Store& store, uintptr_t address, Text& file, int64_t& offset) const {
    const Module* module = address ? modules_.holding(address) : nullptr;
    if (!module || module->is_profiler()) return;
    file = store.intern(module->file());
    offset = address - module->bias;
  }

  int64_t ns(int64_t spent) const { return spent * ns_each_; }

  std::vector<ThreadCalls*> threads_;
  Modules modules_;
  double ns_each_ = 1;
  int32_t rows_written_ = 0;
};

class Counting : public Source {
  void start(const Settings& settings) override {
    const bool hooks = settings.threads;
    if (!(hooks || settings.functions) || tasks::is_function_tracer()) return;
    ticks.calibrate_from_now();
    // This also makes a launched process keep its records, however soon it ends.
    collector::with_session([](Session& session) {
      ticks.run(session.recording());
      counting = true;
    });
    if (settings.functions && !settings.cell) {
      describe_program();
      python_calls::count_from_start();
    }
    // Instalments come more and more seldom, so that a long run has few.
    const auto instalment = [this, hooks, began = now_ns()]() -> std::chrono::microseconds {
      if (hooks) lock_hooks::extend();
      publisher_->publish(false);
      return std::chrono::microseconds(100'000 + (now_ns() - began) / 10'000);
    };
    if (hooks) lock_hooks::install(settings.cell && settings.ipykernel);
    try {
      publishing_ = std::make_unique<Periodic>(instalment);
    } catch (const std::system_error&) {  // then all of it comes at the end
    }
  }

  void describe_program() const {
    Modules modules;
    modules.refresh();
    const Module& program = modules.program();
    const bool has_python = !python_version().empty();
    collector::with_session([&](Session& session) {
      session.store().add(ProgramRecord{int64_t(program.bias), session.store().intern(program.path),
                                        forked_, has_python});
    });
  }

  void gate(Session& session) override { ticks.run(session.recording()); }

  void close() override {
    if (!counting.exchange(false)) return;
    const OwnWork own;
    collector::with_session([](Session&) { ticks.run(false); });
    publishing_.reset();
    lock_hooks::remove();
    publisher_->publish(true);
  }

  void stop() override {}

  // Any of it may have been locked or half written, so all is left behind.
  void forked() override {
    forked_ = true;
    counting = false;
    new_threads = nullptr;
    local.calls = nullptr;
    (void)publishing_.release();
    publisher_ = new Publisher;
  }

  bool forked_ = false;
  Publisher* publisher_ = new Publisher;
  std::unique_ptr<Periodic> publishing_;
};

const bool added_counting = (collector::add_source(*new Counting), true);

}  // namespace

void add(const Callee& callee, int64_t began) {
  const int64_t spent = ticks.now() - began;
  with_own([&](ThreadCalls& own) { own.tree.add(callee, spent); });
}

void enter(const Callee& callee, const void* key, bool counts, const void* lock) {
  with_own(
      [&](ThreadCalls& own) { own.tree.enter(callee, key, counts, ticks.now(), uintptr_t(lock)); });
}

void leave(const void* key) {
  with_own([&](ThreadCalls& own) { own.tree.leave(key, ticks.now()); });
}

void note_thread_name() {
  with_own([](ThreadCalls& own) { prctl(PR_GET_NAME, own.last_name); });
}

}  // namespace rocnb::host::calls
