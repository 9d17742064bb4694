// A HIP program that knows nothing of rocnb: `app CODE_OBJECT STEP...`, with the steps of
// programs.py and a few more. It declares what it calls, so that it links to any of the devices.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

extern "C" {
int hipMalloc(void**, size_t);
int hipModuleLoadData(void**, const void*);
int hipModuleGetFunction(void**, void*, const char*);
int hipModuleLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, void*, void**, void**);
int hipDeviceSynchronize();
int roctxRangePushA(const char*);
int roctxRangePop();
uint64_t roctxRangeStartA(const char*);
void roctxRangeStop(uint64_t);
int roctxProfilerPause(uint64_t);
int roctxProfilerResume(uint64_t);
}

namespace {

const char* code_object;
unsigned groups = 1;

void check(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "HIP error %d\n", status);
  std::exit(90);
}

void launch(const std::string& name) {
  static void *module, *memory;
  if (!module) {
    std::ifstream file(code_object, std::ios::binary);
    static const std::string image{std::istreambuf_iterator<char>(file), {}};
    check(hipModuleLoadData(&module, image.data()));
    check(hipMalloc(&memory, 1024));
  }
  void *function, *arguments[] = {&memory};
  check(hipModuleGetFunction(&function, module, name.c_str()));
  check(hipModuleLaunchKernel(function, groups, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr));
}

// Threads that launch, open ranges, pause and share a lock, all at once.
void race(int turns) {
  std::mutex mutex;
  std::vector<uint64_t> started;
  std::vector<std::thread> threads;
  for (int number = 0; number < 16; ++number)
    threads.emplace_back([&, number] {
      for (int turn = 0; turn < turns; ++turn) {
        roctxRangePushA(turn % 2 ? "R1" : "R2");
        launch(number % 2 ? "A" : "B");
        if (number == 0) (turn % 2 ? roctxProfilerResume : roctxProfilerPause)(0);
        roctxRangePop();
        const std::lock_guard lock(mutex);
        if (started.size() < 3)
          started.push_back(roctxRangeStartA("R3"));
        else
          roctxRangeStop(started.back()), started.pop_back();
      }
    });
  for (std::thread& thread : threads) thread.join();
  check(hipDeviceSynchronize());
}

void take_step(const std::string& step) {
  static bool start_stop;
  static std::vector<uint64_t> started;
  const std::string name = step.substr(0, step.find_first_of("={"));
  const std::string value = step.substr(step.find('=') + 1);
  if (step == "push_pop" || step == "start_stop") {
    start_stop = step == "start_stop";
  } else if (step.back() == '{') {
    started.push_back(start_stop ? roctxRangeStartA(name.c_str()) : roctxRangePushA(name.c_str()));
  } else if (step == "}") {
    start_stop ? roctxRangeStop(started.back()) : void(roctxRangePop());
    started.pop_back();
  } else if (step == "pause" || step == "resume") {
    (step == "pause" ? roctxProfilerPause : roctxProfilerResume)(0);
  } else if (name == "groups") {
    groups = std::stoi(value);
  } else if (name == "say") {
    std::puts(value.c_str());
  } else if (step == "settle") {
    check(hipDeviceSynchronize());
    usleep(1'000'000);
  } else if (name == "until") {
    for (; access(value.c_str(), F_OK) != 0; usleep(1000)) launch("A");
  } else if (name == "race") {
    race(std::stoi(value));
  } else if (name == "race_until") {
    while (access(value.c_str(), F_OK) != 0) race(4);
  } else if (name == "fork") {
    if (fork() == 0) launch(value), _exit(0);
    wait(nullptr);
  } else if (step == "no_room") {
    const rlimit nothing{100, 100};
    setrlimit(RLIMIT_FSIZE, &nothing);
  } else if (step == "close_all") {
    closefrom(3);
  } else if (step == "sync") {
    check(hipDeviceSynchronize());
  } else if (name == "signal") {
    kill(getpid(), std::stoi(value));
  } else if (name == "exec") {
    execl(value.c_str(), value.c_str(), code_object, "G", nullptr);
  } else if (name == "execveat") {
    const char* const words[] = {value.c_str(), code_object, "G", nullptr};
    execveat(AT_FDCWD, words[0], const_cast<char**>(words), environ, 0);
  } else if (step == "quick_exit") {
    std::quick_exit(0);
  } else if (step == "daemon") {
    if (daemon(1, 1) == 0) _exit(0);
  } else if (step == "no_descriptors") {
    const rlimit few{128, 128};
    setrlimit(RLIMIT_NOFILE, &few);
    while (dup(1) >= 0) {
    }
  } else if (step == "serve") {
    for (char next[64]; std::scanf("%63s", next) == 1; std::puts("done"), std::fflush(stdout))
      take_step(next);
  } else if (step == "kill") {
    std::raise(SIGKILL);
  } else if (name == "exit") {
    std::exit(std::stoi(value));
  } else {
    launch(step);
  }
}

}  // namespace

#ifdef AS_LIBRARY
[[gnu::constructor]] static void before_main(int, char** words) {
  code_object = words[1];
  launch("G");
}
#else
int main(int count, char** words) {
  code_object = words[1];
  for (int i = 2; i < count; ++i) take_step(words[i]);
}
#endif
