// PC sampling through ROCr, in a session of its own for each profile and GPU.
//
// It holds nothing between profiles, and lets each choose its method and interval. ROCr loses
// samples, or hangs, if a running session is flushed or a stopped one started again. So each is
// created, flushed, started, stopped, flushed and destroyed, once and in that order.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "rocm/rocr.h"
#include "rocm/sampling/sampler.h"

namespace rocnb::rocm {

class RocrSampler : public Sampler {
 public:
  void begin(const Settings& settings) override;
  void start() override;
  void stop() override;
  void end() override;
  void before_launch(int16_t gpu) override;
  bool is_shared() const override;

 private:
  struct GpuSession {
    enum class State { kClosed, kOpen, kRunning, kFailed };

    Gpu gpu;
    double kept_share;
    State state = State::kClosed;
    HsaHandle handle = 0;
    std::vector<RawSample> undecided{};  // whose launch is not known yet

    bool is_stochastic() const { return gpu.sampling_method == "stochastic"; }
    void open();
    void run();
    void close();
    void fail(const std::string& step, int32_t status);
    void deliver(std::vector<RawSample> samples, size_t lost, bool last);
  };

  static void receive(void* session, size_t bytes, size_t lost, CopySamples copy, void* source);

  std::atomic<bool> started_{false};
  std::mutex mutex_;
  std::map<int16_t, GpuSession> sessions_;
};

// Whether another tool in this process holds a GPU's sampler. Ours would take its buffers.
bool sampler_is_held_by_another_tool();

}  // namespace rocnb::rocm
