// Real code objects, and where a wave would be found in their kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace sim {

// One thing that a sample can show. Numbers are the SDK's.
struct Outcome {
  uint64_t offset;
  uint8_t instruction_type;
  uint8_t stall_reason;  // zero if the instruction issues
  uint16_t pipe;
  double cumulative_weight;
};

struct Argument {
  uint32_t offset, size;
};

struct Kernel {
  uint64_t id, code_object_id, load_base;
  int gpu;
  std::string name;
  uint64_t descriptor, entry;
  uint32_t lds_bytes, scratch_bytes, vgprs, agprs, sgprs;
  std::vector<Outcome> outcomes;
  uint32_t argument_bytes;
  std::vector<Argument> arguments;  // without the hidden ones

  // `position` is in [0, 1).
  const Outcome& draw(double position) const;
};

// Each code object takes this much address space.
constexpr uint64_t kLoadSize = 1 << 30;

struct Module {
  uint64_t id, load_base;
  int gpu;
  size_t image_bytes;
  std::vector<std::shared_ptr<const Kernel>> kernels;
};

// Null unless `image` is a linked AMDGPU code object.
std::unique_ptr<Module> load_module(const void* image, int gpu, uint64_t load_base);

}  // namespace sim
