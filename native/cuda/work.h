// Joins CUPTI's records of finished work to the calls that submitted it.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "collector/session/session.h"
#include "cuda/code/code.h"

namespace rocnb::cuda {

// Only under the collector's lock. Calls are known by their correlation ids.
class Work {
 public:
  Code code;

  // A graph or a copy can give any number of records, so only single kernels are awaited.
  void submit(const Submission& submission, bool one_kernel);
  void set_module(int64_t id, const Module* module);
  const Module* module_of(int64_t id);
  void set_arguments(int64_t id, std::string bytes);
  // The call failed.
  void withdraw(int64_t id);
  // The call added a node to a graph. If it was a single launch, that was all it did.
  void withdraw_kernel(int64_t id);
  void name_null_stream(uint32_t stream) { null_streams_.insert(stream); }

  void add(Session& session, const CUpti_Activity& activity);
  // Only when no finished buffer is waiting to be added.
  void forget_old_calls();
  size_t awaited() const { return awaited_; }
  // Tells the session of the launches that have no record.
  void give_up(Session& session);

 private:
  struct Call {
    Submission submission;
    const Module* module;
    bool one_kernel, over;
    int64_t id() const { return submission.call.correlation_id; }
  };

  std::deque<Call>::iterator place_of(int64_t id);
  Call* find(int64_t id);
  void end(Call& call);
  Call* submitter(Session& session, uint32_t id);
  template <typename Record>
  Submission on_stream(Session& session, const Call& call, const Record& record) const;
  void add_kernel(Session& session, const CUpti_ActivityKernel9& kernel);
  template <typename Record>
  void add_copy(Session& session, const Record& record, const char* name, const char* kind,
                Flag pageable = {});

  std::deque<Call> calls_;  // in order of id, so that a launch nearly always just appends
  std::map<int64_t, std::string> arguments_;  // of a few calls
  std::set<uint32_t> null_streams_;
  int64_t first_id_ = INT64_MAX, launches_ = 0, copies_ = 0;
  size_t awaited_ = 0, kept_calls_ = 0;
};

}  // namespace rocnb::cuda
