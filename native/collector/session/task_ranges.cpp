#include "collector/session/task_ranges.h"

#include <algorithm>
#include <atomic>

#include "collector/thread.h"

namespace rocnb {
namespace {

std::atomic<TokenFinder> token_finder;

}  // namespace

void set_token_finder(TokenFinder finder) { token_finder = finder; }

uint32_t TaskRanges::current() const {
  const TokenFinder find = token_finder;
  const uint64_t token = find ? find() : 0;
  return token >> 32 == session_ ? nearest_open(uint32_t(token)) : kRoot;
}

uint32_t TaskRanges::nearest_open(uint32_t node) const {
  while (!nodes_[node].open) node = nodes_[node].parent;
  return node;
}

uint64_t TaskRanges::open(int64_t marker, bool selected) {
  const uint32_t parent = current(), node = nodes_.size();
  nodes_.push_back({marker, int32_t(thread_id()), parent, 0, 0, true, selected});
  ++nodes_[parent].children;
  nodes_[parent].children_xor ^= node;
  if (selected) open_selected_.push_back(node);
  return session_ << 32 | node;
}

void TaskRanges::close(uint64_t token) {
  uint32_t node = uint32_t(token);
  nodes_[node].open = false;
  if (nodes_[node].selected)
    open_selected_.erase(std::find(open_selected_.begin(), open_selected_.end(), node));
  for (; !nodes_[node].open && !nodes_[node].children; node = nodes_[node].parent) {
    --nodes_[nodes_[node].parent].children;
    nodes_[nodes_[node].parent].children_xor ^= node;
  }
}

int64_t TaskRanges::parent_marker() const { return marker_of(current()); }

int64_t TaskRanges::marker_of(uint32_t node) const {
  while (node != kRoot && (!nodes_[node].open || nodes_[node].marker == kUnknown))
    node = nodes_[node].parent;
  return nodes_[node].marker;
}

int64_t TaskRanges::around_launch(bool helps, bool backward) {
  uint32_t node = current();
  if (!backward) last_launcher_ = node;
  if (node != kRoot || !helps) return marker_of(node);
  // Where tasks are in different ranges, nothing says which of them it works for.
  while (nodes_[node].children == 1) node = nodes_[node].children_xor;
  // But the task that waits in backward() is the one that launched last.
  if (backward && nodes_[node].children) node = last_launcher_;
  return nodes_[node].thread == thread_id() ? kUnknown : marker_of(node);
}

bool TaskRanges::selects_other_tasks(int64_t open) const {
  if (!open || int64_t(open_selected_.size()) != open) return false;
  for (uint32_t node = current(); node != kRoot; node = nodes_[node].parent)
    if (nodes_[node].open && nodes_[node].selected) return false;
  return std::all_of(open_selected_.begin(), open_selected_.end(),
                     [&](uint32_t node) { return nodes_[node].thread == thread_id(); });
}

}  // namespace rocnb
