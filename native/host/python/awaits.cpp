#include "host/python/awaits.h"

#include <algorithm>
#include <unordered_map>

#include "collector/collector.h"

namespace rocnb::host::awaits {
namespace {

constexpr size_t kMostTasks = 16;

// For each thread, the likeliest first.
auto& tasks = *new std::unordered_map<int64_t, std::vector<uintptr_t>>;

}  // namespace

void reset() {
  const collector::Lock lock;
  tasks.clear();
}

void note_launching(int64_t thread, uintptr_t coroutine) {
  if (!coroutine) return;
  auto& own = tasks[thread];
  own.erase(std::remove(own.begin(), own.end(), coroutine), own.end());
  own.insert(own.begin(), coroutine);
  if (own.size() > kMostTasks) own.pop_back();
}

void note_sampled(int64_t thread, uintptr_t coroutine) {
  if (!coroutine) return;
  auto& own = tasks[thread];
  if (std::count(own.begin(), own.end(), coroutine)) return;
  if (own.size() == kMostTasks) own.pop_back();
  own.push_back(coroutine);
}

std::vector<PythonFrame> suspended(PythonReader& reader, int64_t thread) {
  const auto candidates = (collector::Lock(), tasks[thread]);
  for (const uintptr_t coroutine : candidates) {
    const std::vector<PythonFrame> frames = reader.awaiting(coroutine);
    const auto is_users = [&](PythonFrame one) {
      return reader.file(one.code).role == Role::kUser;
    };
    if (std::any_of(frames.begin(), frames.end(), is_users)) return frames;
  }
  return {};
}

}  // namespace rocnb::host::awaits
