#include "host/stacks/tasks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace rocnb::host::tasks {
namespace {

std::string first_line(int64_t thread, const char* file) {
  const std::string path = "/proc/self/task/" + std::to_string(thread) + "/" + file;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return "";
  char text[256];
  const ssize_t size = ::read(descriptor, text, sizeof text);
  close(descriptor);
  const std::string_view all(text, size < 0 ? 0 : size);
  return std::string(all.substr(0, all.find('\n')));
}

// The GIL is a part of this variable, while the program's own locks are not.
bool is_in_python_runtime(uintptr_t address) {
  static const auto span = [] {
    void* const runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
    Dl_info place;
    void* symbol = nullptr;
    if (runtime) dladdr1(runtime, &place, &symbol, RTLD_DL_SYMENT);
    return std::pair(uintptr_t(runtime), symbol ? static_cast<ElfW(Sym)*>(symbol)->st_size : 0);
  }();
  return address - span.first < span.second;
}

// Its clock advances only on a CPU. That is far cheaper to see than any file in /proc.
bool is_on_cpu(int64_t thread) {
  const int64_t before_ns = cpu_ns(thread);
  return cpu_ns(thread) > before_ns;
}

}  // namespace

std::vector<int64_t> all() {
  std::vector<int64_t> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/task", error), end; entry != end;
       entry.increment(error))
    threads.push_back(std::atoll(entry->path().filename().c_str()));
  return threads;
}

bool exists(int64_t thread) {
  return syscall(SYS_tgkill, getpid(), thread, 0) == 0 || errno != ESRCH;
}

std::string name(int64_t thread) { return first_line(thread, "comm"); }

std::map<int64_t, int64_t> children_named(int64_t thread, std::string_view name) {
  std::ifstream children("/proc/self/task/" + std::to_string(thread) + "/children");
  std::map<int64_t, int64_t> found;
  for (pid_t child; children >> child;) {
    std::string own;
    std::getline(std::ifstream("/proc/" + std::to_string(child) + "/comm"), own);
    clockid_t clock;
    timespec time;
    if (own == name && !clock_getcpuclockid(child, &clock) && !clock_gettime(clock, &time))
      found[child] = time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
  }
  return found;
}

// As pthread_getcpuclockid makes it.
clockid_t cpu_clock(int64_t thread) { return clockid_t(~uint32_t(thread) << 3 | 6); }

int64_t cpu_ns(int64_t thread) {
  timespec time;
  if (thread <= 0 || clock_gettime(cpu_clock(thread), &time) != 0) return -1;
  return time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
}

bool is_running(int64_t thread) {
  if (is_on_cpu(thread)) return true;
  const std::string status = first_line(thread, "stat");
  const size_t name_end = status.rfind(')');
  return name_end != status.npos && status.compare(name_end, 3, ") R") == 0;
}

// The file reads "running", or ends with the two addresses.
std::optional<Position> where_blocked(int64_t thread) {
  const std::string call = first_line(thread, "syscall");
  const size_t last = call.rfind(' ');
  if (last == call.npos || last == 0) return {};
  const auto address_after = [&](size_t space) {
    return uintptr_t(std::strtoull(call.c_str() + (space + 1), nullptr, 16));
  };
  const Position position{address_after(call.rfind(' ', last - 1)), address_after(last)};
  return position.instruction ? std::optional(position) : std::nullopt;
}

// The same file starts with the system call's number and its arguments.
const char* state(int64_t thread) {
  if (is_on_cpu(thread)) return "running";
  const std::string call = first_line(thread, "syscall");
  if (call.empty()) return nullptr;
  char* arguments;
  const long number = std::strtol(call.c_str(), &arguments, 10);
  if (call == "running" || number < 0) return "running";
  if (number != SYS_futex) return "blocked";
  return is_in_python_runtime(std::strtoull(arguments, nullptr, 16)) ? "gil" : "lock";
}

bool is_function_tracer() { return std::string_view(program_invocation_short_name) == "uftrace"; }

}  // namespace rocnb::host::tasks
