// One profile: decides what to keep at submission, and follows kept work to its completion.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "collector/catalog.h"
#include "collector/session/arguments.h"
#include "collector/session/regions.h"
#include "collector/session/samples.h"
#include "collector/settings.h"
#include "collector/store/records.h"
#include "collector/store/repeats.h"
#include "collector/store/store.h"
#include "collector/thread.h"

namespace rocnb {

// The place in the user's program that a thread is at.
struct Origin {
  Text operator_;
  Text python_file;
  int32_t python_line = kUnknown;
  Text library_file;
  int32_t library_line = kUnknown, operator_call = kUnknown, module_id = kUnknown;
  bool in_backward = false;  // on a thread of autograd's

  template <typename Record>
  void copy_to(Record& record) const {
#define ROCNB_COPY_FIELD(type, name) record.name = name;
    ROCNB_ORIGIN(ROCNB_COPY_FIELD)
#undef ROCNB_COPY_FIELD
  }
};

// The state of things when the host submitted some work. The runtime may report it much later.
struct Submission {
  uint64_t session = 0;
  bool recording = false;
  int64_t thread = kUnknown;
  int64_t time_ns = 0;
  CurrentCall call;
  Origin origin;
  int32_t task_range = kUnknown;
  bool of_other_task = false;  // and so not recorded
};

class Session {
 public:
  Session(uint64_t id, const Settings& settings, const Catalog& catalog);

  uint64_t id() const { return id_; }
  bool closed() const { return closed_; }
  bool recording() const { return !closed_ && regions_.recording(); }
  Store& store() { return store_; }
  StatusRecord& status() { return status_; }
  Regions& regions() { return regions_; }

  // Keeps the record, or counts it as dropped.
  template <typename Record>
  void keep(const Record& record) {
    status_.dropped_records += !store_.offer(record);
  }
  void note(std::string_view sentence);
  // Once for each hash.
  void keep_image(const std::string& hash, std::shared_ptr<const std::string> bytes);

  Origin origin();
  Submission submission();
  // `launch` needs no times, thread or origin. False if it is not recorded.
  bool launch(const Submission& submission, DispatchRecord launch);
  // `launch` names a kernel and its shape. If true, the source reads its arguments and adds them.
  bool wants_arguments(std::initializer_list<uint64_t> launch) {
    return sampling_ && argument_quota_.admits(launch);
  }
  uint32_t argument_bytes(int32_t symbol_id) const {
    return knows_symbol(symbol_id) ? catalog_.symbol(symbol_id)->argument_bytes : 0;
  }
  void add_arguments(int64_t dispatch_id, std::string_view bytes);
  void complete_launch(int64_t dispatch_id, int64_t start_ns, int64_t end_ns);
  bool knows_symbol(int32_t symbol_id) const { return catalog_.symbol(symbol_id); }
  bool awaits_launch(int64_t dispatch_id) const { return launches_.count(dispatch_id) > 0; }
  void add_samples(const std::vector<SampleEvent>& events);
  void begin_copy(uint64_t token, const Submission& submission, CopyRecord copy);
  void complete_copy(uint64_t token, int64_t start_ns, int64_t end_ns);
  void add_call(const Submission& entry, std::string_view name, int64_t end_ns);
  // Only with `--memory`. It is kept outside the chosen regions too, or the totals would be wrong.
  void add_memory(MemoryRecord record, std::string_view allocator);
  // A small number for each stream, in order of first use. The null stream is 0.
  int32_t stream_number(uint64_t stream);

  size_t pending() const { return launches_.size() + copies_.size(); }
  // After this, only work that was already submitted is recorded.
  void close();
  // What is new since the last call; empty if nothing is.
  Batch drain();
  Batch finish();

 private:
  void describe_symbol(int32_t symbol_id);
  void describe_gpus();

  const uint64_t id_;
  const Catalog& catalog_;
  const bool uses_gpu_, sampling_, keeps_memory_;
  bool closed_ = false;
  Store store_;
  StatusRecord status_;
  StatusRecord drained_status_;
  Regions regions_;
  Samples samples_;
  ArgumentQuota argument_quota_;
  std::unordered_map<int64_t, DispatchRecord> launches_;
  Repeats<OwnOfDispatch, RepeatedOfDispatch> dispatches_;
  Repeats<OwnOfCall, RepeatedOfCall> calls_;
  std::unordered_map<uint64_t, CopyRecord> copies_;
  std::map<std::pair<int32_t, int16_t>, OverflowRecord> overflow_;
  std::unordered_map<uint64_t, int32_t> streams_{{0, 0}};
  std::unordered_set<int32_t> described_symbols_;
  std::set<std::string> kept_images_;
  std::set<int32_t> notes_;
  size_t described_gpus_ = 0;
};

// Lets the host side name the calling thread's origin. It runs under the collector's lock.
using OriginFinder = Origin (*)(Session&);
void set_origin_finder(OriginFinder finder);

}  // namespace rocnb
