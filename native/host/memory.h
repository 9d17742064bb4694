// Reads this process's memory, where another thread may be changing or unmapping it.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace rocnb::host {

// Copies up to the first unmapped page, and says how much that was. Safe in a signal handler.
size_t copy_if_mapped(uintptr_t address, void* destination, size_t bytes);

class Memory {
 public:
  // kDirect is only for what the calling thread itself keeps alive.
  enum Access { kDirect, kGuarded };
  explicit Memory(Access access);

  // Empty if it is not all mapped. Valid until the next call.
  std::string_view view(uintptr_t address, size_t bytes) {
    if (!pages_) return {reinterpret_cast<const char*>(address), bytes};
    return guarded_view(address, bytes);
  }

  // Zero if it is not mapped.
  template <typename T = uintptr_t>
  T at(uintptr_t address) {
    T value{};
    const std::string_view bytes = view(address, sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  // Pages are copied whole and kept until this is called.
  void refresh() { copied_ = 0; }

 private:
  static constexpr size_t kPageBytes = 4096, kPages = 64;
  struct Pages {
    std::array<uintptr_t, kPages> addresses;
    std::array<bool, kPages> mapped;
    char bytes[kPages][kPageBytes];
  };

  const char* page_at(uintptr_t address);  // null if it is not mapped
  std::string_view guarded_view(uintptr_t address, size_t bytes);

  std::unique_ptr<Pages> pages_;
  std::string joined_;
  size_t copied_ = 0;  // since the last refresh; past kPages, each takes the place of the oldest
};

}  // namespace rocnb::host
