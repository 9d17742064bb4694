// Records describe their own layout, so that Python reads them in place with no second schema.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace rocnb {

// An index into the `strings` table.
struct Text {
  int32_t id = -1;
};

// In a signed column, -1 means unknown.
constexpr int kUnknown = -1;

// Yes, no or unknown.
struct Flag {
  int8_t value = kUnknown;
};

template <typename T>
std::string describe_field(const char* name, size_t offset) {
  std::string format = std::is_same_v<T, Flag> ? "i1" : "text";
  if constexpr (std::is_arithmetic_v<T>) {
    format = std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
    format += std::to_string(sizeof(T));
  }
  return std::string(" ") + name + ":" + format + ":" + std::to_string(offset);
}

#define ROCNB_DECLARE_FIELD(type, name) type name{};
#define ROCNB_DESCRIBE_FIELD(type, name) +::rocnb::describe_field<type>(#name, offsetof(Self, name))

// layout() reads "table size field:format:offset ...". It is never freed: records are still
// written while the process exits.
#define ROCNB_RECORD(Name, table, FIELDS)                                                         \
  struct Name {                                                                                   \
    FIELDS(ROCNB_DECLARE_FIELD)                                                                   \
    static const std::string& layout() {                                                          \
      using Self = Name;                                                                          \
      static const auto* text =                                                                   \
          new std::string(table " " + std::to_string(sizeof(Self)) FIELDS(ROCNB_DESCRIBE_FIELD)); \
      return *text;                                                                               \
    }                                                                                             \
  }

}  // namespace rocnb
