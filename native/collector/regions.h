// Marks, ranges and pauses, and from them whether the session is recording.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/records.h"
#include "collector/settings.h"
#include "collector/store.h"

namespace rocnb {

// Each library numbers its start/stop ranges by itself, so an id is paired with its issuer.
using RangeId = std::pair<const void*, uint64_t>;

class Regions {
 public:
  Regions(const Settings& settings, Store& store, StatusRecord& status);

  bool recording() const { return !paused_ && (selected_.empty() || open_selected_ > 0); }

  void mark(std::string_view name);
  void push(std::string_view name);
  void pop();
  void start(RangeId id, std::string_view name);
  void stop(RangeId id);
  void pause();
  void resume();
  void name_thread(std::string_view name);

 private:
  struct Range {
    int64_t thread;
    int64_t marker;  // its row, or kUnknown if it is not kept
    bool selected;
  };

  Range open(std::string_view name, std::string_view kind);
  void close(const Range& range);
  int64_t keep(std::string_view name, std::string_view kind, int64_t thread);
  void note_name(std::string_view name, bool selected);

  Store& store_;
  StatusRecord& status_;
  std::set<std::string, std::less<>> selected_;
  std::set<std::string, std::less<>> noted_names_;
  bool keeps_markers_;
  bool obeys_pause_;
  bool paused_ = false;
  int64_t open_selected_ = 0;
  int64_t markers_kept_ = 0;
  std::unordered_map<int64_t, std::vector<Range>> pushed_;
  std::unordered_map<int64_t, int32_t> depth_;
  std::map<RangeId, Range> started_;
};

}  // namespace rocnb
