#include "host/stacks/stack_log.h"

namespace rocnb::host {

void StackLog::add(Session& session, int64_t thread, Stack& stack, Interval interval) {
  if (stack.frames.empty()) return;
  if (stack.node == kUnknown) stack.node = node_of(session.store(), stack);
  if (stack.node == kUnknown) return void(++session.status().dropped_records);
  const Text state = stack.state ? session.store().intern(stack.state) : Text{};
  const int64_t start_ns = interval.start_ns;
  const HostSampleRecord fresh{thread, start_ns, start_ns, 0, stack.node, 0, state};
  HostSampleRecord& run = latest_.try_emplace(thread, fresh).first->second;
  if (run.frame_id != stack.node || run.state.id != state.id || run.end_ns != start_ns)
    session.keep(std::exchange(run, fresh));
  run.end_ns = interval.end_ns;
  run.time_ns += interval.time_ns;
  ++run.count;
}

void StackLog::flush(Session& session, int64_t before_ns) {
  for (auto run = latest_.begin(); run != latest_.end();) {
    if (run->second.start_ns >= before_ns) {
      ++run;
      continue;
    }
    session.keep(run->second);
    run = latest_.erase(run);
  }
}

int32_t StackLog::node_of(Store& store, const Stack& stack) {
  if (store.full()) return kUnknown;
  const auto text = [&](const std::string& value) {
    return value.empty() ? Text{} : store.intern(value);
  };
  int32_t parent = kUnknown;
  for (const Frame& frame : stack.frames) {
    const StackNodeRecord node{frame.offset, parent, text(frame.function), text(frame.file),
                               frame.line};
    const std::tuple key{parent, node.function.id, node.file.id, node.line, node.offset};
    if (!nodes_.count(key) && !store.offer(node)) return kUnknown;
    parent = nodes_.try_emplace(key, nodes_.size()).first->second;
  }
  return parent;
}

}  // namespace rocnb::host
