// What the two ways of PC sampling share.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "collector/session/samples.h"
#include "collector/settings.h"
#include "rocm/agents.h"
#include "rocm/sampling/decode.h"

namespace rocnb::rocm {

class Sampler {
 public:
  virtual ~Sampler() = default;
  // A session that samples begins. Puts each GPU's setting into the catalog.
  virtual void begin(const Settings& settings) = 0;
  // Between `begin` and `end`, sampling may take turns with counting.
  virtual void start() = 0;
  virtual void stop() = 0;
  virtual void end() {}
  // Before each recorded launch reaches this GPU.
  virtual void before_launch(int16_t) {}
  // Whether another process may be sampling one of the GPUs.
  virtual bool is_shared() const = 0;
};

// The offer nearest to what `settings` asks. Writes the setting, or why it differs, into `gpu`.
std::optional<SamplingOffer> choose_sampling(Gpu& gpu, const Settings& settings);
uint64_t default_interval(const std::string& method);
// The share of a GPU's samples that gives the interval which a session asks for.
double share_to_keep(uint64_t configured_interval, const Settings& settings);

// Samples on their way to the session.
class SampleBatch {
 public:
  explicit SampleBatch(double kept_share) : keep_(kept_share) {}

  void add(const StochasticRecord& sample);
  void add(const HostTrapRecord& sample);
  void add_invalid() { invalid_ += keeps(); }
  void add_lost(uint64_t count) { lost_ += count; }
  void deliver();

 private:
  bool keeps();

  std::bernoulli_distribution keep_;
  std::vector<SampleEvent> events_;
  int64_t invalid_ = 0, lost_ = 0;
};

}  // namespace rocnb::rocm
