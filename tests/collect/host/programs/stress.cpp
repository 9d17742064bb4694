// Starts and stops sessions while other threads lock, start threads and load the library argv[1].
// Link it with the collector as a shared library whose name starts with "librocnb_".
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "collector/collector.h"

namespace {

std::atomic<bool> done;
std::mutex mutex;
std::shared_mutex shared;
std::condition_variable condition;
long total;

void contend() {
  const std::shared_lock reading(shared);
  std::unique_lock held(mutex);
  if (++total % 64 == 0) condition.wait_for(held, std::chrono::microseconds(50));
}

bool fork_works() {
  const pid_t child = fork();
  if (child == 0) {
    std::mutex own;
    const std::lock_guard held(own);
    _exit(rocnb::collector::active());
  }
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool has_table(const rocnb::Batch& batch, const char* name) {
  for (const rocnb::Table& table : batch)
    if (table.layout().find(name) == 0) return true;
  return false;
}

}  // namespace

// ThreadSanitizer cannot see the loader's own lock.
extern "C" const char* __tsan_default_suppressions() { return "race:ld-linux"; }

int main(int, char** words) {
  std::vector<std::thread> threads;
  const auto repeat = [&](auto work) {
    threads.emplace_back([work] {
      while (!done) work(), usleep(20);
    });
  };
  repeat(contend);
  repeat(contend);
  repeat([] { std::thread(contend).join(); });
  repeat([] { const std::lock_guard writing(shared); });
  repeat([words] {
    void* library = dlopen(words[1], RTLD_NOW);
    dlsym(library, "run");
    dlclose(library);
  });

  const auto settings = rocnb::Settings::parse({{"threads", {"1"}},
                                                {"stacks", {"1"}},
                                                {"origins", {"1"}},
                                                {"sample_hz", {"2000"}},
                                                {"domains", {"marker_api"}},
                                                {"memory_budget", {"100000000"}}});
  int counted = 0, sampled = 0, forked = 0;
  constexpr int kSessions = 40;
  for (int session = 0; session < kSessions; ++session) {
    rocnb::collector::start(settings);
    usleep(10'000);
    rocnb::collector::with_regions([](auto& regions) { regions.pause(); });
    rocnb::collector::with_regions([](auto& regions) { regions.resume(); });
    contend();
    forked += fork_works();
    const rocnb::Batch batch = rocnb::collector::stop();
    counted += has_table(batch, "call_totals");
    sampled += has_table(batch, "host_samples");
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
  std::printf("%d sessions counted, %d sampled and %d forked\n", counted, sampled, forked);
  return !(counted == kSessions && forked == kSessions && sampled > 0);
}
