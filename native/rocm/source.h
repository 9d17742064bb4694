// ROCm as a source of events: the SDK's contexts, started and stopped with each session.
#pragma once

#include <memory>

#include "collector/collector.h"
#include "rocm/counting/counting.h"
#include "rocm/sampling/sampler.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

class SdkSource : public Source {
 public:
  // Only while the SDK initialises its tools.
  explicit SdkSource(const Settings& wanted);

  Counting& counting() { return counting_; }
  bool has_sdk_sampler() const { return has_sdk_sampler_; }
  // The SDK must not be called once it has begun to finalise.
  void retire();

  void start(const Settings& settings) override;
  void close() override;
  size_t backlog() override;
  void stop() override;
  void forked() override;

 private:
  void stop_watching();

  const Handle code_objects_, markers_, copies_, hip_calls_, dispatches_;
  const bool has_sdk_sampler_;
  const std::unique_ptr<Sampler> sampler_;
  Counting counting_;
  uint64_t retained_warning_bytes_ = UINT64_MAX;
  bool usable_ = true;
};

// Puts the visible GPUs into the catalog.
void list_gpus();

// Lets sessions whose settings say `untraced` take PC samples, with no help from the SDK.
void add_untraced_source();

}  // namespace rocnb::rocm
