#include "host/calls/function_trace.h"

#include <algorithm>
#include <fstream>

#include "host/calls/call_tree.h"

namespace rocnb::host {
namespace {

// Version 4 of uftrace's format.
struct Record {
  enum Type { kEntry, kExit, kLost };
  static constexpr int kMagic = 5, kDeepest = 1023;
  int64_t time_ns;
  uint64_t type : 2, has_payload : 1, magic : 3, depth : 10, address : 48;
};

// Time with the pauses cut out. It is asked about later and later moments.
class RecordedTime {
 public:
  explicit RecordedTime(const std::vector<Span>& pauses)
      : next_(pauses.begin()), end_(pauses.end()) {}

  int64_t at(int64_t time_ns) {
    for (; next_ != end_ && next_->second <= time_ns; ++next_)
      paused_ns_ += next_->second - next_->first;
    is_paused = next_ != end_ && next_->first <= time_ns;
    return (is_paused ? next_->first : time_ns) - paused_ns_;
  }

  bool is_paused = false;

 private:
  std::vector<Span>::const_iterator next_, end_;
  int64_t paused_ns_ = 0;
};

}  // namespace

FoldedTrace fold_function_trace(const std::string& path, Span within, int64_t end_ns,
                                const std::vector<Span>& pauses) {
  static const char keys[Record::kDeepest + 1] = {};
  FoldedTrace folded;
  CallTree tree;
  RecordedTime recorded(pauses);
  int next_depth = 0;
  std::ifstream file(path, std::ios::binary);
  for (Record record; file.read(reinterpret_cast<char*>(&record), sizeof record);) {
    const bool is_readable = record.magic == Record::kMagic && !record.has_payload;
    folded.complete &=
        is_readable && record.type != Record::kLost && record.depth < Record::kDeepest;
    if (!is_readable) break;
    if (record.type > Record::kExit || record.time_ns < within.first) continue;
    if (record.time_ns >= within.second) break;
    end_ns = std::max(end_ns, record.time_ns);
    const int64_t now = recorded.at(record.time_ns);
    if (record.depth < next_depth) tree.leave(&keys[record.depth], now);
    next_depth = record.depth + (record.type == Record::kEntry);
    if (record.type == Record::kEntry)
      tree.enter({"", record.address, {}, {}}, &keys[record.depth], !recorded.is_paused, now, 0);
  }
  folded.complete &= !file.gcount() || file.good();
  const auto gains = tree.take_gains(recorded.at(end_ns));
  folded.is_flattened = gains.is_flattened;
  for (const CallTree::Node& node : gains.nodes)
    folded.nodes.emplace_back(node.parent, node.callee.caller, node.count, node.ticks);
  return folded;
}

}  // namespace rocnb::host
