#include "host/calls/call_tree.h"

#include <algorithm>
#include <utility>

namespace rocnb::host {
namespace {

constexpr size_t kMostNodes = 200'000;

}  // namespace

void CallTree::add(const Callee& callee, int64_t ticks) {
  const int32_t node = child(callee);
  ticks = std::max<int64_t>(ticks, 0);
  ++nodes_[node].count;
  nodes_[node].ticks += ticks;
  report_to_caller(open_.size(), node, ticks, 0);
}

void CallTree::enter(const Callee& callee, const void* key, bool counts, int64_t now,
                     uintptr_t lock) {
  const int32_t node = child(callee);
  open_.push_back({key, node, now, now, lock});
  nodes_[node].count += counts;
  if (lock) ++wait(open_.back()).count;
}

void CallTree::leave(const void* key, int64_t now) {
  const auto found =
      std::find_if(open_.rbegin(), open_.rend(), [&](const Open& call) { return call.key == key; });
  if (found == open_.rend()) return;
  // Any calls above it were left without a return, as by longjmp.
  for (size_t left = found - open_.rbegin() + 1; left--; open_.pop_back())
    credit(open_.size() - 1, now);
}

CallTree::Gains CallTree::take_gains(int64_t now) {
  for (size_t depth = open_.size(); depth--;) credit(depth, now);
  Gains gains{nodes_, {}, is_flattened_};
  for (const auto& [key, wait] : waits_) gains.waits.push_back(wait);
  for (Node& node : nodes_) node.count = node.ticks = 0;
  waits_.clear();
  return gains;
}

int32_t CallTree::child(const Callee& callee) {
  Key key{uintptr_t(callee.name), callee.caller, open_.empty() ? kUnknown : open_.back().node};
  if (!callee.name)
    key.first = uint64_t(callee.file.id) << 32 | callee.function.id, key.second = callee.line;
  auto found = children_.find(key);
  if (found == children_.end() && nodes_.size() >= kMostNodes && open_.size() > 1) {
    is_flattened_ = true;
    key.node = open_.front().node;
    found = children_.find(key);
  }
  if (found != children_.end()) return found->second;
  nodes_.push_back({callee, key.node});
  return children_[key] = nodes_.size() - 1;
}

CallTree::Wait& CallTree::wait(const Open& call) {
  return waits_.try_emplace({call.lock, 0, call.node}, Wait{call.node, call.lock}).first->second;
}

void CallTree::credit(size_t depth, int64_t now) {
  Open& call = open_[depth];
  const int64_t ticks = std::max<int64_t>(now - call.credited, 0);
  call.credited += ticks;
  const int64_t moved_ticks = std::min(std::exchange(call.moved_ticks, 0), ticks);
  nodes_[call.node].ticks += ticks - moved_ticks;
  report_to_caller(depth, call.node, ticks, moved_ticks);
  if (!call.lock) return;
  Wait& total = wait(call);
  total.ticks += ticks;
  total.longest = std::max(total.longest, call.credited - call.began);
}

void CallTree::report_to_caller(size_t depth, int32_t node, int64_t ticks, int64_t moved_ticks) {
  if (!is_flattened_ || depth < 2) return;
  Open& caller = open_[depth - 1];
  caller.moved_ticks += nodes_[node].parent == caller.node ? moved_ticks : ticks;
}

}  // namespace rocnb::host
