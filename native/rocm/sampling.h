// PC sampling. Its method and interval are fixed when the SDK initialises.
#pragma once

#include <memory>
#include <vector>

#include "collector/periodic.h"
#include "collector/settings.h"
#include "rocm/agents.h"

namespace rocnb::rocm {

class Sampling {
 public:
  // Gives each visible GPU the wanted setting or the nearest one, and writes it into `agents`.
  Sampling(Handle context, std::vector<Agent>& agents, const Settings& wanted);

  // A larger interval than the configured one is served by keeping a share of the samples.
  void start(uint64_t interval);
  void stop();

 private:
  std::chrono::microseconds flush();

  Handle context_;
  Handle buffer_ = 0;
  uint64_t interval_ = 0;  // zero if no GPU is sampled
  bool stochastic_ = false;
  int32_t chiplets_ = 1;
  std::chrono::milliseconds idle_period_{};
  std::unique_ptr<Periodic> flusher_;
};

}  // namespace rocnb::rocm
