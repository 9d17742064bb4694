// PC sampling by the SDK. Its setting is fixed as the SDK starts, and it holds each GPU's sampler
// from then until the process ends.
#pragma once

#include <memory>
#include <vector>

#include "collector/periodic.h"
#include "rocm/sampling/sampler.h"

namespace rocnb::rocm {

class SdkSampler : public Sampler {
 public:
  // Only while the SDK initialises.
  explicit SdkSampler(const Settings& wanted);

  void begin(const Settings& settings) override;
  void start() override;
  void stop() override;
  bool is_shared() const override;

 private:
  std::chrono::microseconds flush();

  const Handle context_ = create_context();
  Handle buffer_ = 0;
  std::vector<Gpu> gpus_ = visible_gpus();
  const Gpu* sampled_ = nullptr;  // any one of them
  std::unique_ptr<Periodic> flusher_;
};

}  // namespace rocnb::rocm
