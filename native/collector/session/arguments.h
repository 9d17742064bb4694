// Which launches' arguments a sampling session keeps. Addresses are worked out from them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <unordered_map>

namespace rocnb {

constexpr size_t kMostArgumentBytes = 4096;

class ArgumentQuota {
 public:
  // `launch` names a kernel and its shape. True for its launches 1, 2, 4 and so on, since reading
  // arguments from a GPU's memory is slow.
  bool admits(std::initializer_list<uint64_t> launch) {
    uint64_t key = 0;
    for (const uint64_t part : launch) key = (key ^ part) * 0x9e3779b97f4a7c15 + 1;
    if (launches_.size() >= kMostShapes && !launches_.count(key)) return false;
    const uint64_t number = ++launches_[key];
    return (number & (number - 1)) == 0;
  }

 private:
  static constexpr size_t kMostShapes = 4096;
  std::unordered_map<uint64_t, uint64_t> launches_;
};

}  // namespace rocnb
