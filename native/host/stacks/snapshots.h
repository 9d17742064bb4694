// The registers and stack of a thread that is running, which only a signal can give.
//
// The signal comes from a timer on the thread's own CPU clock, so it never finds the thread asleep
// and cuts no sleep short. It is SIGURG, which few programs use, and which is ignored by default.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <string_view>

namespace rocnb::host {

struct Snapshot {
  std::string_view top_of_stack() const { return {stack, size}; }

  enum State { kIdle, kWanted, kFilling, kReady };
  std::atomic<State> state;  // its reader sets it from kReady to kIdle
  std::atomic<int64_t> owner;
  timer_t timer;
  uintptr_t rip, rsp, rbp;
  size_t size;
  char stack[32 << 10];
};

// One at a time, and used by one thread.
class Snapshots {
 public:
  Snapshots();
  ~Snapshots();
  Snapshots(const Snapshots&) = delete;

  // False if the program has a handler of its own for the signal.
  bool claim_signal();
  // Null if there is no room, or no timer to be had.
  Snapshot* open(int64_t thread);
  // It becomes ready at the kernel's next tick on that thread, if the session is recording then.
  void request(Snapshot& snapshot);
  // For a thread that has ended.
  void close(Snapshot& snapshot);
  // Nothing is being filled in a forked child, whatever its parent was doing.
  static void forked();

 private:
  Snapshot* slots_;
  int used_ = 0;
  struct sigaction before_{};
};

}  // namespace rocnb::host
