// A background thread that repeats one task.
#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "collector/thread.h"

namespace rocnb {

// Signals are meant for the program's own threads, so ours block them all.
template <typename Body>
std::thread background_thread(Body body) {
  struct BlockedSignals {
    sigset_t all, previous;
    BlockedSignals() {
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } blocked;
  const OwnWork creating;
  return std::thread([body = std::move(body)] {
    is_own_work() = true;
    pthread_setname_np(pthread_self(), "rocnb");
    body();
  });
}

class Periodic {
 public:
  // The task returns how long to sleep before it runs again.
  explicit Periodic(std::function<std::chrono::microseconds()> task)
      : thread_(background_thread([this, task = std::move(task)] {
          while (sleep(task())) {
          }
        })) {}

  ~Periodic() {
    const OwnWork joining;
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  bool sleep(std::chrono::microseconds time) {
    std::unique_lock lock(mutex_);
    return !wake_.wait_for(lock, time, [this] { return stopping_; });
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace rocnb
