// A loaded cubin.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/store/layout.h"

namespace rocnb::cuda {

class Module : public std::enable_shared_from_this<Module> {
 public:
  struct Parameter {
    uint16_t ordinal, offset, size;
  };
  struct Function {
    int64_t start = kUnknown;  // of its code, in the cubin's file
    // For spills and local arrays. CUPTI's records have a field for this, which is always zero.
    int32_t stack_bytes = kUnknown;
    std::vector<Parameter> parameters{};  // only for sampling
  };

  // `cubin` must last until it is read. It is copied only for sampling.
  Module(int32_t number, std::string_view cubin, bool sampled)
      : number(number), cubin_(cubin), sampled_(sampled) {}
  // Fills in the rest, once. It takes milliseconds, which no launch should wait for, and calls
  // CUPTI, so not under the collector's lock.
  void read() { std::call_once(once_, &Module::parse, this); }
  Function function(const std::string& name) const;

  const int32_t number;
  std::string hash, image;
  uint64_t crc = 0;
  int32_t last_era = INT32_MAX;  // see Code::era

 private:
  void parse();

  const std::string_view cubin_;
  const bool sampled_;
  std::once_flag once_;
  std::unordered_map<std::string, Function> functions_;
};

}  // namespace rocnb::cuda
