// Which code object was at an address, at the time of a sample.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace rocnb::rocm {

class CodeAddresses {
 public:
  struct Range {
    int32_t code_object_id;
    uint64_t base, size;
    int64_t loaded_ns, unloaded_ns;

    bool holds(uint64_t address) const { return address - base < size; }
  };

  void load(int32_t code_object_id, uint64_t base, uint64_t size);
  void unload(uint64_t base);
  // Samples arrive late, when their code may have been replaced. Turning this off forgets.
  void remember_unloaded(bool remember);
  std::optional<Range> find(uint64_t address, int64_t time_ns);

 private:
  std::mutex mutex_;
  bool remembers_ = false;
  std::map<uint64_t, Range> loaded_;  // by base
  std::vector<Range> unloaded_;       // oldest first
};

CodeAddresses& code_addresses();

}  // namespace rocnb::rocm
