// Exact counts and times of calls, as a tree for each thread.
//
// Lock hooks come here while the program holds its own locks. So nothing in this file waits for a
// lock that the program could hold, or allocates with operator new, which it may have replaced.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <unordered_map>
#include <vector>

#include "collector/store/layout.h"

namespace rocnb::host {

inline constexpr const char* kFlattenedNote =
    "A thread's call tree grew too large, so its later branches are at depth 1, and out of their "
    "callers' total_ns. Counts and self_ns are still exact.";

template <typename T>
struct Malloc {
  using value_type = T;
  Malloc() = default;
  template <typename Other>
  Malloc(Malloc<Other>) {}
  T* allocate(size_t count) {
    const int error = errno;
    void* block = std::malloc(count * sizeof(T));
    errno = error;
    return block ? static_cast<T*>(block) : throw std::bad_alloc();
  }
  void deallocate(T* block, size_t) { std::free(block); }
  bool operator==(Malloc) const { return true; }
  bool operator!=(Malloc) const { return false; }
};

template <typename T>
using MallocVector = std::vector<T, Malloc<T>>;

// A pthread function and the address that called it, or else a Python function.
struct Callee {
  const char* name = nullptr;
  uintptr_t caller = 0;
  Text function, file;
  int32_t line = kUnknown;
};

// Times are in the ticks of host/calls/ticks.h. Once the tree is full, a call with no node of its
// own goes straight under the outermost call, and takes its time out of the calls between.
class CallTree {
 public:
  struct Node {
    Callee callee;
    int32_t parent;
    int64_t count = 0, ticks = 0;
  };
  struct Wait {
    int32_t node;
    uintptr_t lock;
    int64_t count = 0, ticks = 0, longest = 0;
  };
  // Every node, with what it has gained since the last time.
  struct Gains {
    MallocVector<Node> nodes;
    MallocVector<Wait> waits;
    bool is_flattened;
  };

  void add(const Callee& callee, int64_t ticks);
  // `key` is any address that is this call's alone. `lock` is the one that it found taken.
  void enter(const Callee& callee, const void* key, bool counts, int64_t now, uintptr_t lock);
  // Does nothing for a call that began before the profile.
  void leave(const void* key, int64_t now);
  // Calls that are under way gain their time so far.
  Gains take_gains(int64_t now);

 private:
  struct Open {
    const void* key;
    int32_t node;
    int64_t began, credited;
    uintptr_t lock;
    int64_t moved_ticks = 0;  // since `credited`, in calls that went under the outermost instead
  };
  struct Key {
    uint64_t first, second;
    int32_t node;
    bool operator==(const Key& other) const {
      return first == other.first && second == other.second && node == other.node;
    }
    size_t operator()(const Key& key) const noexcept {
      return key.first * 31 + key.second * 1021 + key.node;
    }
  };
  template <typename Value>
  using Map =
      std::unordered_map<Key, Value, Key, std::equal_to<>, Malloc<std::pair<const Key, Value>>>;

  int32_t child(const Callee& callee);
  Wait& wait(const Open& call);
  void credit(size_t depth, int64_t now);
  void report_to_caller(size_t depth, int32_t node, int64_t ticks, int64_t moved_ticks);

  MallocVector<Node> nodes_;
  MallocVector<Open> open_;
  Map<int32_t> children_;
  Map<Wait> waits_;
  bool is_flattened_ = false;
};

}  // namespace rocnb::host
