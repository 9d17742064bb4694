// Records of which most fields come again and again, and are written only once.
#pragma once

#include <cstring>
#include <string_view>
#include <type_traits>
#include <unordered_map>

#include "collector/store/store.h"

namespace rocnb {

template <typename Own, typename Repeated>
class Repeats {
 public:
  // False if the record was not kept.
  [[nodiscard]] bool offer(Store& store, Own own, const Repeated& repeated) {
    if (store.full()) return false;
    if (rows_.size() == kMostRemembered) rows_.clear();
    auto known = rows_.find(repeated);
    if (known == rows_.end()) {
      if (!store.offer(repeated)) return false;
      known = rows_.emplace(repeated, written_++).first;
    }
    own.repeated = known->second;
    // The budget counts the whole record, since Python may have to spell it out.
    return store.offer(own, sizeof own + sizeof repeated);
  }

 private:
  static_assert(std::has_unique_object_representations_v<Repeated>, "it is compared as bytes");
  static constexpr size_t kMostRemembered = 1 << 16;

  struct AsBytes {
    size_t operator()(const Repeated& one) const {
      return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&one), sizeof one});
    }
    bool operator()(const Repeated& one, const Repeated& other) const {
      return !std::memcmp(&one, &other, sizeof one);
    }
  };

  std::unordered_map<Repeated, int32_t, AsBytes, AsBytes> rows_;
  int32_t written_ = 0;
};

}  // namespace rocnb
