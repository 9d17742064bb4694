#include "sim/hardware/sampler.h"

#include <atomic>
#include <map>
#include <mutex>

#include "sim/config.h"

namespace sim {
namespace {

std::recursive_mutex claiming;
auto& claims = *new std::map<int, Offer>;

}  // namespace

std::vector<Offer> offers_of(int gpu) {
  const std::lock_guard lock(claiming);
  if (claims.count(gpu)) return {claims[gpu]};
  Offer stochastic{
      sizeof(Offer), kStochastic, ROCPROFILER_PC_SAMPLING_UNIT_CYCLES,
      256,           1u << 31,    ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2};
  const Offer host_trap{sizeof(Offer), kHostTrap, ROCPROFILER_PC_SAMPLING_UNIT_TIME, 1,
                        ~size_t{0},    0};
  if (setting("no_sampling")) return {};
  if (setting("no_stochastic")) return {host_trap};
  if (setting("rival_samples"))
    stochastic.min_interval = stochastic.max_interval = 1 << 20;
  else if (setting("taken"))
    stochastic.min_interval = stochastic.max_interval = number_setting("taken", 0);
  else
    return {host_trap, stochastic};
  return {stochastic};
}

bool claim_sampler(int gpu, int32_t method, uint64_t interval) {
  const std::lock_guard lock(claiming);
  for (Offer offer : offers_of(gpu)) {
    if (offer.method != method || interval < offer.min_interval || interval > offer.max_interval ||
        (offer.flags && (interval & (interval - 1))))
      continue;
    offer.min_interval = offer.max_interval = interval;
    return claims.emplace(gpu, offer).second;
  }
  return false;
}

void release_sampler(int gpu) {
  const std::lock_guard lock(claiming);
  claims.erase(gpu);
}

void run_sampler(int gpu, bool running) {
  const Offer claim = offers_of(gpu).front();
  const uint64_t interval_ns =
      claim.min_interval * 1000 / (claim.method == kStochastic ? kClockMhz : 1);
  set_sampling(gpu, running ? interval_ns : 0);
}

HsaHandle next_session_number() {
  static std::atomic<HsaHandle> count{setting("rival_samples").has_value()};
  return ++count;
}

Faults next_faults() {
  static const uint64_t invalid = number_setting("invalid_every", 0),
                        uncorrelated = number_setting("uncorrelated_every", 0),
                        unknown = number_setting("unknown_reason_every", 0);
  static std::atomic<uint64_t> count;
  const auto is_due = [number = ++count](uint64_t every) { return every && number % every == 0; };
  return {is_due(invalid), is_due(uncorrelated), is_due(unknown)};
}

}  // namespace sim
