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
#include "rocm/queue_gate.h"
#include "rocm/sampling.h"

namespace rocnb::rocm {

class Counting : public LaunchGuard {
 public:
  // Only while the SDK initialises. `sampling` is null if that is left out.
  Counting(Handle context, Sampling* sampling, const Settings& wanted);

  void start(const Settings& settings);
  void stop();
  void forked();
  // This session's counted launches whose values have not arrived.
  size_t backlog() const { return wanted_ ? awaited_.load() : 0; }
  void before_packet(const hsa_kernel_dispatch_packet_t& packet, bool may_wait) override;
  // For each recorded launch, on the thread that shows it to the SDK, which then asks for counters.
  void choose_counters(const rocprofiler_kernel_dispatch_info_t& launch);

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

  const Handle context_;
  Sampling* sampling_;
  const bool available_;
  bool inherited_ = false;
  std::atomic<bool> wanted_{false};
  std::atomic<size_t> awaited_{0};

  std::mutex mutex_;  // guards the rest
  Turn turn_ = Turn::kNobody;
  Settings settings_;
  std::vector<uint64_t> spans_;  // first and last, in turn
  std::map<std::string, uint64_t> launched_;
  std::map<Handle, std::vector<Handle>> configs_;  // by agent, for this session
  // By agent, kernel and shape: only launches of one shape can fill in for each other.
  std::map<std::array<uint64_t, 8>, size_t> counted_;
  // Whether the packets of a kernel and shape have had every set; and that of the current one.
  std::map<std::string, bool> covered_;
  bool* current_is_covered_ = nullptr;
};

}  // namespace rocnb::rocm
