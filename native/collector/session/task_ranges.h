// The ranges of asyncio tasks. Tasks share a thread, so such a range holds only the launches of the
// task that opened it, and of the tasks and threads that took over that task's context.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/store/layout.h"

namespace rocnb {

// Gives the token that the calling thread's Python context holds, or 0. It needs no GIL.
using TokenFinder = uint64_t (*)();
void set_token_finder(TokenFinder finder);

class TaskRanges {
 public:
  // Tokens outlive their session, so each carries its number.
  explicit TaskRanges(uint64_t session) : session_(session) {}

  bool empty() const { return nodes_[kRoot].children == 0; }
  // `marker` is its row, or kUnknown if it is not kept. Gives its token.
  uint64_t open(int64_t marker, bool selected);
  void close(uint64_t token);

  // The row of the innermost range that the calling task is in, or kUnknown.
  int64_t parent_marker() const;
  // The row of the innermost range around a launch that this thread submits now, or kUnknown.
  // A thread that `helps` has no range of its own, and works for whichever task has one.
  int64_t around_launch(bool helps, bool backward);
  // Whether all of the `open` selected ranges belong to other tasks of this thread.
  bool selects_other_tasks(int64_t open) const;

 private:
  static constexpr uint32_t kRoot = 0;
  // A closed one stays in the tree for as long as it has children.
  struct Node {
    int64_t marker = kUnknown;
    int32_t thread = kUnknown;
    uint32_t parent = kRoot;
    uint32_t children = 0, children_xor = 0;  // with one child, the second is that child
    bool open = true, selected = false;
  };

  uint32_t current() const;
  uint32_t nearest_open(uint32_t node) const;
  int64_t marker_of(uint32_t node) const;

  const uint64_t session_;
  std::vector<Node> nodes_{1};
  std::vector<uint32_t> open_selected_;
  uint32_t last_launcher_ = kRoot;
};

}  // namespace rocnb
