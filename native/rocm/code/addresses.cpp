#include "rocm/code/addresses.h"

#include <algorithm>

#include "collector/clock.h"

namespace rocnb::rocm {

void CodeAddresses::load(int32_t code_object_id, uint64_t base, uint64_t size) {
  const std::lock_guard lock(mutex_);
  loaded_[base] = {code_object_id, base, size, now_ns(), INT64_MAX};
}

void CodeAddresses::unload(uint64_t base) {
  const std::lock_guard lock(mutex_);
  if (auto gone = loaded_.extract(base); gone && remembers_)
    unloaded_.emplace_back(gone.mapped()).unloaded_ns = now_ns();
}

void CodeAddresses::remember_unloaded(bool remember) {
  const std::lock_guard lock(mutex_);
  remembers_ = remember;
  unloaded_.clear();
}

std::optional<CodeAddresses::Range> CodeAddresses::find(uint64_t address, int64_t time_ns) {
  const std::lock_guard lock(mutex_);
  const auto was_gone = [&](const Range& range) { return range.unloaded_ns < time_ns; };
  const auto earlier =
      std::find_if(std::partition_point(unloaded_.begin(), unloaded_.end(), was_gone),
                   unloaded_.end(), [&](const Range& range) { return range.holds(address); });
  if (earlier != unloaded_.end()) return *earlier;
  const auto after = loaded_.upper_bound(address);
  if (after == loaded_.begin() || !std::prev(after)->second.holds(address)) return std::nullopt;
  return std::prev(after)->second;
}

CodeAddresses& code_addresses() {
  static auto* const instance = new CodeAddresses;
  return *instance;
}

}  // namespace rocnb::rocm
