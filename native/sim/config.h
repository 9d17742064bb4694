// The simulated device's settings and faults. README.md lists them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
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

using Version = std::array<uint32_t, 3>;

inline Version sdk_version() {
  if (setting("old_sdk")) return {0, 6, 0};
  Version version = setting("inline_queues") ? Version{1, 4, 2} : Version{1, 0, 0};
  if (const auto text = setting("sdk"))
    std::sscanf(text->c_str(), "%u.%u.%u", &version[0], &version[1], &version[2]);
  return version;
}

// From this release on, a tool may join at any time, and queues are inline by default.
inline bool is_sdk_of_2026() { return sdk_version() >= Version{1, 3, 2}; }

inline const char* arch() {
  static const auto* name = new std::string(setting("arch").value_or("gfx942"));
  return name->c_str();
}

// The target's number, such as 942 or 1201. That of gfx90a is 90.
inline int generation() {
  static const int number = std::atoi(arch() + std::min<size_t>(std::strlen(arch()), 3));
  return number;
}
inline bool is_rdna() { return generation() >= 1000; }
inline uint32_t wave_size() { return is_rdna() ? 32 : 64; }
inline uint32_t simds_per_unit() { return is_rdna() && generation() != 1250 ? 2 : 4; }
inline uint32_t waves_per_simd() { return is_rdna() ? 16 : 8; }
inline uint32_t lds_kilobytes() {
  return generation() == 1250 ? 320 : generation() == 950 ? 160 : 64;
}

inline uint64_t now_ns() {
  timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

}  // namespace sim
