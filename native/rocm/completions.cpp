#include "rocm/completions.h"

#include <atomic>
#include <chrono>
#include <future>
#include <memory>

namespace rocnb::rocm {
namespace {

constexpr std::chrono::seconds kPatience{10};

std::atomic<abi::RunAsynchronously> run_asynchronously;

struct Errand {
  const std::function<void()>* task;
  std::atomic<bool> claimed{false};  // by the thread to run it, or by the sender to withdraw it
  std::promise<void> done;
};

void run_errand(void* data) {
  const std::unique_ptr<std::shared_ptr<Errand>> owner(static_cast<std::shared_ptr<Errand>*>(data));
  Errand& errand = **owner;
  if (errand.claimed.exchange(true)) return;
  (*errand.task)();
  errand.done.set_value();
}

}  // namespace

void find_completion_thread(const abi::AmdExtTable& table) {
  run_asynchronously = table.hsa_amd_async_function_fn;
}

void between_completions(const std::function<void()>& task) {
  const auto errand = std::make_shared<Errand>();
  errand->task = &task;
  const std::future<void> done = errand->done.get_future();
  auto sent = std::make_unique<std::shared_ptr<Errand>>(errand);
  const auto send = run_asynchronously.load();
  if (!send || send(run_errand, sent.get()) != 0) return task();
  (void)sent.release();
  if (done.wait_for(kPatience) == std::future_status::timeout && errand->claimed.exchange(true))
    done.wait();
}

}  // namespace rocnb::rocm
