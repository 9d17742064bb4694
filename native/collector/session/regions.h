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

#include "collector/session/task_ranges.h"
#include "collector/settings.h"
#include "collector/store/records.h"
#include "collector/store/store.h"

namespace rocnb {

// Each library numbers its start/stop ranges by itself, so an id is paired with its issuer.
using RangeId = std::pair<const void*, uint64_t>;

class Regions {
 public:
  Regions(uint64_t session, const Settings& settings, Store& store, StatusRecord& status);

  bool recording() const { return !paused_ && (selected_.empty() || open_selected_ > 0); }

  void mark(std::string_view name);
  void push(std::string_view name);
  void pop();
  void start(RangeId id, std::string_view name, std::string_view kind = "start_stop");
  // Gives the token for the task's context, or 0 if it needs none. One that `nests` is a block's.
  uint64_t start_in_task(RangeId id, std::string_view name, bool nests);
  void stop(RangeId id);
  void pause();
  void resume();
  void name_thread(std::string_view name);

  // The task's range around a launch that this thread submits now, or kUnknown.
  int64_t task_range(bool backward);
  // Whether `--regions` leaves out what this task submits, although another task is recorded.
  bool leaves_out_task() const { return tasks_.selects_other_tasks(open_selected_); }

 private:
  struct Range {
    int64_t thread;
    int64_t marker;  // its row, or kUnknown if it is not kept
    bool selected;
    uint64_t token = 0;  // of a task's
  };

  Range open(std::string_view name, std::string_view kind, bool in_task = false);
  void close(const Range& range);
  int64_t keep(std::string_view name, std::string_view kind, bool in_task = false);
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
  TaskRanges tasks_;
};

}  // namespace rocnb
