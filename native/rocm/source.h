// The SDK's contexts, started and stopped with each session.
#pragma once

#include <memory>
#include <vector>

#include "collector/collector.h"
#include "rocm/counting.h"
#include "rocm/sampling.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

class SdkSource : public Source {
 public:
  // Only while the SDK initialises its tools.
  explicit SdkSource(const Settings& wanted);

  const std::vector<Handle>& contexts() const { return contexts_; }
  // The SDK must not be called once it has begun to finalise.
  void retire();

  void start(const Settings& settings) override;
  void close() override;
  size_t backlog() override;
  void stop() override;
  void forked() override;

 private:
  Handle add_context(void (*configure)(Handle));
  void stop_watching();

  std::vector<Handle> contexts_;
  Handle code_objects_, markers_, dispatches_, copies_, hip_calls_;
  std::unique_ptr<Sampling> sampling_;
  std::unique_ptr<Counting> counting_;
  uint64_t retained_warning_bytes_ = UINT64_MAX;
  bool usable_ = true;
};

}  // namespace rocnb::rocm
