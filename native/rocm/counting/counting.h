// Hardware counters. Each launch of a kernel reads the next of the wanted sets.
//
// Counting while the PC sampler runs can hang a GPU, so this class alone starts either of them.
// Where a session wants both, each kernel's first launches are counted and its others sampled, and
// the GPU is drained at every change of turn.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "collector/settings.h"
#include "rocm/queues/gate.h"
#include "rocm/sampling/sampler.h"

namespace rocnb::rocm {

class Counting : public LaunchGuard {
 public:
  explicit Counting(Sampler& sampler) : sampler_(&sampler) {}

  // Only while the SDK initialises a tool of ours.
  void declare(const Settings& wanted);
  bool is_declared() const { return context_; }

  void start(const Settings& settings);
  void stop();
  void forked();
  // This session's counted launches whose values have not arrived.
  size_t backlog() const { return wanted_ ? awaited_.load() : 0; }
  void before_packet(const hsa_kernel_dispatch_packet_t& packet, bool may_wait) override;
  // For each recorded launch, on the thread that shows it to the SDK, which then asks for counters.
  void before_launch(const rocprofiler_kernel_dispatch_info_t& launch,
                     const hsa_kernel_dispatch_packet_t* packet);

 private:
  enum class Turn { kNobody, kCounters, kSampler };

  static void choose(rocprofiler_dispatch_counting_service_data_t, Handle* config, uint64_t*,
                     void*);
  static void receive(rocprofiler_dispatch_counting_service_data_t,
                      rocprofiler_counter_record_t* records, size_t count, uint64_t session, void*);
  const std::vector<Handle>& configs_for(Handle agent);
  bool is_selected(uint64_t number) const;
  bool drain() const;
  void take(Turn turn);
  bool switch_counters(bool on);

  std::atomic<Handle> context_{0};
  std::atomic<Sampler*> sampler_;  // null in a forked child
  bool inherited_ = false;
  std::atomic<bool> wanted_{false};
  std::atomic<size_t> awaited_{0};

  std::mutex mutex_;  // guards the rest
  Turn turn_ = Turn::kNobody;
  Settings settings_;
  std::map<std::string, uint64_t> launched_;
  std::map<Handle, std::vector<Handle>> configs_;  // by agent, for this session
  // By agent, kernel and shape: only launches of one shape can fill in for each other.
  std::map<std::array<uint64_t, 8>, size_t> counted_;
  // Whether the packets of a kernel and shape have had every set.
  std::map<std::string, bool> covered_;
};

}  // namespace rocnb::rocm
