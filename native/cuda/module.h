// A loaded cubin.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collector/layout.h"

namespace rocnb::cuda {

class Module {
 public:
  struct Function {
    int64_t start = kUnknown;  // of its code, in the cubin's file
    // For spills and local arrays. CUPTI's records have a field for this, which is always zero.
    int32_t stack_bytes = kUnknown;
  };

  // The cubin is copied only for sampling. This calls CUPTI, so not under the collector's lock.
  Module(std::string_view cubin, bool sampled);
  Function function(const std::string& name) const;

  std::string hash, image;
  uint64_t crc = 0;
  int32_t number = kUnknown;

 private:
  std::unordered_map<std::string, Function> functions_;
};

}  // namespace rocnb::cuda
