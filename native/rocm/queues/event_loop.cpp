#include "rocm/queues/event_loop.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>

#include "rocm/agents.h"
#include "rocm/rocr.h"

namespace rocnb::rocm {
namespace {

using namespace std::chrono_literals;

// HIP makes four queues for each priority on a GPU, and few programs use all three.
constexpr size_t kPlacesPerGpu = 8, kSparePlaces = 8;

struct Task {
  const std::function<void()>* run;
  std::atomic<bool> claimed{false};  // by the thread to run it, or by the sender to withdraw it
  std::promise<void> done;
};

void run_task(void* data) {
  const std::unique_ptr<std::shared_ptr<Task>> owner(static_cast<std::shared_ptr<Task>*>(data));
  Task& task = **owner;
  if (task.claimed.exchange(true)) return;
  (*task.run)();
  task.done.set_value();
}

bool hold_place(HsaHandle& signal, SignalHandler handler, void* data) {
  return rocr().hsa_signal_create(1, 0, nullptr, &signal) == HSA_STATUS_SUCCESS &&
         rocr().hsa_amd_signal_async_handler(signal, HSA_SIGNAL_CONDITION_EQ, 0, handler, data) ==
             HSA_STATUS_SUCCESS;
}

// Room for one queue's two handlers: its doorbell's, and one that the SDK may add.
// Each wait has a limit, since the thread may be busy in a user's callback, or be this very one.
class Place {
 public:
  bool reserve() {
    return hold_place(signal_, on_signal, this) &&
           hold_place(follower_, [](int64_t, void*) { return false; }, nullptr);
  }

  // The thread is held meanwhile, so that the new handlers are still the last when this one leaves.
  bool give_to(const std::function<bool()>& create) {
    enter(Stage::kCalled);
    rocr().hsa_signal_store_screlease(signal_, 0);
    await_change_from(Stage::kCalled, 100ms);
    const bool needed = create();
    if (!needed) rocr().hsa_signal_store_screlease(signal_, 1);
    enter(needed ? Stage::kCreated : Stage::kIdle);
    await_change_from(Stage::kCreated, 100ms);
    await_change_from(Stage::kLeaving, 100ms);
    return needed;
  }

 private:
  enum class Stage { kIdle, kCalled, kHolding, kCreated, kLeaving, kGone };

  static bool on_signal(int64_t, void* self) { return static_cast<Place*>(self)->stays(); }

  // ROCr takes in new handlers between two passes over its list, so this stays for one more.
  bool stays() {
    std::unique_lock lock(mutex_);
    if (stage_ == Stage::kCalled) {
      stage_ = Stage::kHolding;
      changed_.notify_all();
      changed_.wait_for(lock, 2s, [&] { return stage_ != Stage::kHolding; });
    }
    if (stage_ == Stage::kLeaving) {
      stage_ = Stage::kGone;
      rocr().hsa_signal_store_screlease(follower_, 0);
    }
    if (stage_ == Stage::kCreated) stage_ = Stage::kLeaving;
    changed_.notify_all();
    return stage_ != Stage::kGone;
  }

  void enter(Stage stage) {
    const std::lock_guard lock(mutex_);
    stage_ = stage;
    changed_.notify_all();
  }

  void await_change_from(Stage stage, std::chrono::milliseconds limit) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, limit, [&] { return stage_ != stage; });
  }

  HsaHandle signal_ = 0, follower_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  Stage stage_ = Stage::kIdle;
};

std::mutex creating;
auto& places = *new std::deque<Place>;
size_t places_given;
std::atomic<bool> ran_out;

}  // namespace

void between_completions(const std::function<void()>& run) {
  const auto task = std::make_shared<Task>();
  task->run = &run;
  const std::future<void> done = task->done.get_future();
  auto sent = std::make_unique<std::shared_ptr<Task>>(task);
  const Rocr* runtime = started_rocr();
  if (!runtime || runtime->hsa_amd_async_function(run_task, sent.get()) != HSA_STATUS_SUCCESS)
    return run();
  (void)sent.release();
  if (done.wait_for(10s) == std::future_status::timeout && task->claimed.exchange(true))
    done.wait();
}

void reserve_event_places() {
  const std::lock_guard lock(creating);
  for (size_t left = visible_gpus().size() * kPlacesPerGpu + kSparePlaces; left; --left)
    if (!places.emplace_back().reserve()) return places.pop_back();
}

void create_without_spin(const std::function<bool()>& create) {
  const std::lock_guard lock(creating);
  if (places_given < places.size())
    places_given += places[places_given].give_to(create);
  else if (create())
    ran_out = !places.empty();  // a runtime that takes no handlers has no such loop
}

bool event_loop_may_spin() { return ran_out; }

}  // namespace rocnb::rocm
