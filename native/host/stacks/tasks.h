// What the kernel knows of this process's threads.
#pragma once

#include <cstdint>
#include <ctime>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rocnb::host::tasks {

std::vector<int64_t> all();
bool exists(int64_t thread);
std::string name(int64_t thread);

// The CPU time of each process of this name that a thread has started.
std::map<int64_t, int64_t> children_named(int64_t thread, std::string_view name);

clockid_t cpu_clock(int64_t thread);
// Negative once the thread has ended.
int64_t cpu_ns(int64_t thread);
// On a CPU, or waiting for one.
bool is_running(int64_t thread);

struct Position {
  uintptr_t stack, instruction;
};
std::optional<Position> where_blocked(int64_t thread);

// "running", "gil", "lock" (any other wait for a thread) or "blocked". Null if it is unknown.
const char* state(int64_t thread);

// uftrace, which starts a program for --functions, has the collector preloaded too.
bool is_function_tracer();

}  // namespace rocnb::host::tasks
