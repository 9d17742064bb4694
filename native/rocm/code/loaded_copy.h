// ROCr's own copy of loaded code, for when a program has freed the code object that it loaded.
// It holds the segments, each at its address, and so the symbols but no sections or line tables.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace rocnb::rocm {

// Zeros where the image is too short, as one that was freed and overwritten can be.
template <typename T>
T field_at(std::string_view image, uint64_t offset) {
  T value{};
  if (offset < image.size() && sizeof value <= image.size() - offset)
    std::memcpy(&value, image.data() + offset, sizeof value);
  return value;
}

// Returns `stored` if it is still the code that was loaded, and otherwise an image made from
// the copy at `host_address`.
std::string checked_image(std::string stored, const void* host_address, uint64_t load_size);

}  // namespace rocnb::rocm
