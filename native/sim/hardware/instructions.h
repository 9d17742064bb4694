// As much of an instruction as the model needs, for gfx9, gfx11, gfx12 and gfx1250.
#pragma once

#include <cstdint>

namespace sim {

// Numbers are the SDK's.
enum Type : uint8_t {
  kValu = 1,
  kMatrix = 2,
  kScalar = 3,
  kTexture = 4,
  kLds = 5,
  kFlat = 7,
  kBarrier = 10,
  kBranch = 12,
  kOther = 14,
  kNoInstruction = 15,
};

enum class Wait { kNone, kVectorMemory, kOther };

struct Instruction {
  uint32_t size;  // in words
  Type type;
  Wait wait = Wait::kNone;
};

inline uint32_t field(uint32_t word, int low, int width) {
  return word >> low & ((1u << width) - 1);
}

// For the simulated architecture. `next` is the word that follows.
Instruction decode(uint32_t word, uint32_t next);

}  // namespace sim
