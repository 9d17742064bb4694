// The process's one collector: its current session, its catalog and its sources of events.
#pragma once

#include <functional>
#include <mutex>
#include <new>

#include "collector/catalog.h"
#include "collector/session/session.h"
#include "collector/settings.h"
#include "collector/store/store.h"

namespace rocnb {

// Feeds sessions. Its methods are called one at a time, without the collector's lock.
class Source {
 public:
  virtual ~Source() = default;
  virtual void start(const Settings& settings) = 0;
  // The session takes no more submissions, but earlier ones are still awaited.
  virtual void close() {}
  // Recording has just been turned on or off. Unlike the others, it runs under the lock.
  virtual void gate(Session&) {}
  // Submitted work that the session has not been told of yet.
  virtual size_t backlog() { return 0; }
  // Delivers all that it holds before it returns.
  virtual void stop() = 0;
  // Runs in a forked child, where the session is gone and only this thread is left.
  virtual void forked() {}
};

namespace collector {

// The source lives as long as the process. It joins a session that is already running.
void add_source(Source& source);

// False if a session is already running. `on_first_use` runs once, under the collector's lock.
bool start(const Settings& settings, std::function<void()> on_first_use = {});
bool active();
// Whether work submitted now would be kept. Takes no lock, so a signal handler may ask.
bool recording();
void close();
// Launches and copies that were submitted and have not finished.
size_t pending();
Batch drain();
Batch stop();

// Holds the collector's lock. Never call into a runtime, or take the GIL, under it.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  Session* session() const;
  Catalog& catalog() const;
};

// Held around a call into a runtime whose lock a forked child will need. Never under `Lock`.
std::unique_lock<std::mutex> hold_off_fork();

// Takes no `Lock`, since the thread that reports completions sets the pace of a loop of launches.
// The session hears of it at its next use.
void complete_launch(int64_t dispatch_id, int64_t start_ns, int64_t end_ns);
void take_completions(Session& session);

void follow_gate(Session& session);

// Runs `use` on the current session, if there is one. No exception reaches the calling runtime.
template <typename Use>
void with_session(Use&& use) {
  if (!active()) return;
  const Lock lock;
  Session* session = lock.session();
  if (!session) return;
  take_completions(*session);
  try {
    use(*session);
  } catch (const std::bad_alloc&) {
    ++session->status().dropped_records;
  }
}

template <typename Use>
void with_regions(Use&& use) {
  with_session([&](Session& session) {
    if (session.closed()) return;
    use(session.regions());
    follow_gate(session);
  });
}

inline Submission submission() {
  Submission now;
  with_session([&](Session& session) { now = session.submission(); });
  return now;
}

inline void note(std::string_view sentence) {
  with_session([&](Session& session) { session.note(sentence); });
}

}  // namespace collector
}  // namespace rocnb
