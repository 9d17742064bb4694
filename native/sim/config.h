// The simulated device's settings and faults. docs/simulator.md lists them.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <sstream>
#include <string>

#define SIM_EXPORT extern "C" __attribute__((visibility("default")))

namespace sim {

constexpr uint32_t kComputeUnits = 304;
constexpr uint32_t kClockMhz = 2100;

// The value of `name` or `name=value` in the comma-separated ROCNB_SIM.
inline std::optional<std::string> setting(const std::string& name) {
  static const auto* all =
      new std::string(std::getenv("ROCNB_SIM") ? std::getenv("ROCNB_SIM") : "");
  if (all->empty()) return std::nullopt;
  std::istringstream items(*all);
  for (std::string item; std::getline(items, item, ',');) {
    if (item == name) return "";
    if (item.rfind(name + "=", 0) == 0) return item.substr(name.size() + 1);
  }
  return std::nullopt;
}

inline uint64_t number_setting(const std::string& name, uint64_t otherwise) {
  const auto text = setting(name);
  return text ? std::strtoull(text->c_str(), nullptr, 10) : otherwise;
}

inline int gpu_count() {
  static const int count = number_setting("gpus", 1);
  return count;
}

inline uint64_t now_ns() {
  timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

}  // namespace sim
