#include "collector/session/regions.h"

#include "collector/clock.h"
#include "collector/thread.h"

namespace rocnb {
namespace {

constexpr size_t kMostNotedNames = 100;

}  // namespace

Regions::Regions(uint64_t session, const Settings& settings, Store& store, StatusRecord& status)
    : store_(store),
      status_(status),
      keeps_markers_(settings.domains.marker_api || settings.domains.marker_core_range_api),
      obeys_pause_(settings.domains.marker_api),
      tasks_(session) {
  for (const auto& name : settings.regions) selected_.insert(name);
}

void Regions::mark(std::string_view name) { keep(name, "mark"); }

void Regions::push(std::string_view name) {
  pushed_[thread_id()].push_back(open(name, "push_pop"));
}

void Regions::pop() {
  auto& stack = pushed_[thread_id()];
  if (stack.empty()) return;
  close(stack.back());
  stack.pop_back();
}

void Regions::start(RangeId id, std::string_view name, std::string_view kind) {
  stop(id);
  started_.emplace(id, open(name, kind));
}

uint64_t Regions::start_in_task(RangeId id, std::string_view name, bool nests) {
  Range range = open(name, nests ? "push_pop" : "start_stop", true);
  if (range.marker != kUnknown || range.selected)
    range.token = tasks_.open(range.marker, range.selected && nests);
  started_.emplace(id, range);
  return range.token;
}

int64_t Regions::task_range(bool backward) {
  return tasks_.empty() ? kUnknown : tasks_.around_launch(!depth_[thread_id()], backward);
}

void Regions::stop(RangeId id) {
  if (auto range = started_.extract(id)) close(range.mapped());
}

void Regions::pause() {
  if (obeys_pause_ && recording()) paused_ = true;
}

void Regions::resume() { paused_ = false; }

void Regions::name_thread(std::string_view name) {
  store_.add(ThreadRecord{thread_id(), store_.intern(name)});
}

Regions::Range Regions::open(std::string_view name, std::string_view kind, bool in_task) {
  const bool selected = selected_.count(name) > 0;
  if (!selected_.empty()) note_name(name, selected);
  open_selected_ += selected;
  const Range range{thread_id(), keep(name, kind, in_task), selected};
  if (range.marker != kUnknown) ++depth_[range.thread];
  return range;
}

void Regions::close(const Range& range) {
  if (range.token) tasks_.close(range.token);
  if (range.marker != kUnknown) {
    --depth_[range.thread];
    store_.add(MarkerEndRecord{range.marker, now_ns()});
  }
  if (range.selected && --open_selected_ == 0) paused_ = false;
}

int64_t Regions::keep(std::string_view name, std::string_view kind, bool in_task) {
  if (!keeps_markers_ || !recording()) return kUnknown;
  const int32_t own = in_task ? markers_kept_ : kUnknown;
  const int32_t outer = in_task ? tasks_.parent_marker() : kUnknown;
  if (!store_.full() &&
      store_.offer(MarkerRecord{thread_id(), now_ns(), store_.intern(name), store_.intern(kind),
                                depth_[thread_id()], own, outer}))
    return markers_kept_++;
  ++status_.dropped_records;
  return kUnknown;
}

void Regions::note_name(std::string_view name, bool selected) {
  if (noted_names_.count(name) || (!selected && noted_names_.size() >= kMostNotedNames)) return;
  noted_names_.emplace(name);
  store_.add(RangeNameRecord{store_.intern(name)});
}

}  // namespace rocnb
