// CUPTI's PC sampler. Its samples name a function but no launch, so it runs only while recorded
// launches do.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "collector/settings.h"
#include "cuda/code/code.h"

namespace rocnb::cuda {

// Its methods call CUPTI, so not under the collector's lock, but for `deliver`.
class Sampling {
 public:
  Sampling(const Settings& settings, Code& code);
  uint64_t interval() const { return interval_; }

  // Throws a sentence for the user.
  void join(CudaContext context);
  // Where `recorded` differs from the launch before, this waits for the GPU.
  void before_launch(CudaContext context, bool recorded);
  // CUPTI can place a sample only while its code is loaded. This too waits for the GPU.
  void before_unload();
  // Only once the GPU is idle. With no context, all of them.
  void leave(CudaContext context = nullptr);
  // Of the cubins that have samples. Like `deliver`, it is under the collector's lock.
  std::set<uint64_t> crcs() const;
  void deliver(Session& session);

 private:
  struct Sampler {
    bool enabled = false, running = false, failed = false;
    std::map<uint32_t, std::string> reason_names;
    CUpti_PCSamplingData data{};
    std::vector<CUpti_PCSamplingPCData> places;
    std::vector<CUpti_PCSamplingStallReason> reasons;
  };
  using Function = std::tuple<int32_t, uint64_t, std::string>;          // its era, CRC and name
  using Counts = std::map<std::pair<uint64_t, std::string>, uint64_t>;  // by offset and reason

  void set_running(CudaContext context, Sampler& sampler, bool running);
  void enable(CudaContext context, Sampler& sampler);
  void start(CudaContext context, Sampler& sampler);
  void stop(CudaContext context, Sampler& sampler);
  void take(const Sampler& sampler);

  Code& code_;
  const uint64_t interval_, wait_seconds_;
  std::mutex mutex_;
  std::map<CudaContext, Sampler> samplers_;
  // The rest is under the collector's lock.
  std::map<Function, Counts> counts_;
  uint64_t dropped_ = 0;
  bool overflowed_ = false, delivered_ = false;
};

}  // namespace rocnb::cuda
