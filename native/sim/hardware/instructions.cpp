#include "sim/hardware/instructions.h"

#include <initializer_list>
#include <map>

#include "sim/config.h"

namespace sim {
namespace {

constexpr uint32_t kLiteral = 255, kLongLiteral = 254, kControlEncoding = 0x17f;

bool is_among(uint32_t value, std::initializer_list<uint32_t> values) {
  for (const uint32_t one : values)
    if (one == value) return true;
  return false;
}

// The words that an operand adds: a literal, or the lanes and parts that it selects.
uint32_t extra_words(uint32_t operand) {
  if (generation() == 1250 && operand == kLongLiteral) return 2;
  return is_among(operand, {kLiteral, 250}) ||
         (is_rdna() ? is_among(operand, {233, 234}) : operand == 249);
}

Instruction decode_scalar(uint32_t word) {
  const bool one_source = word >> 23 == 0x17d, immediate = word >> 28 == 0xb && word >> 23 < 0x17d;
  if (immediate) return {1u + (field(word, 23, 5) == (is_rdna() ? 19 : 20)), kScalar};
  if (is_rdna() && word >> 28 != 0xb && is_among(field(word, 23, 7), {69, 70})) return {2, kScalar};
  uint32_t extra = 0;
  for (const uint32_t operand : {field(word, 0, 8), one_source ? 0 : field(word, 8, 8)})
    if (operand >= kLongLiteral && !extra) extra = extra_words(operand);
  return {1 + extra, kScalar};
}

Instruction decode_cdna(uint32_t word) {
  if (word >> 31 == 0) {
    const bool has_constant = is_among(field(word, 25, 6), {23, 24, 36, 37});
    return {1 + (has_constant ? 1 : extra_words(field(word, 0, 9))), kValu};
  }
  if (word >> 23 == kControlEncoding) {
    const uint32_t opcode = field(word, 16, 7);
    const bool vector_memory = (field(word, 0, 4) | field(word, 14, 2) << 4) != 63;
    if (opcode == 12) return {1, kOther, vector_memory ? Wait::kVectorMemory : Wait::kOther};
    const bool branches = opcode == 2 || (opcode >= 4 && opcode <= 9);
    return {1, branches ? kBranch : opcode == 10 ? kBarrier : kOther};
  }
  if (word >> 30 == 2) return decode_scalar(word);
  static const std::map<uint32_t, Type> by_encoding{{0x30, kScalar},  {0x34, kValu},
                                                    {0x36, kLds},     {0x37, kFlat},
                                                    {0x38, kTexture}, {0x3a, kTexture}};
  const auto found = by_encoding.find(word >> 26);
  const bool matrix =
      word >> 23 == 0x1a7 && field(word, 16, 7) >= 0x3e && (field(word, 16, 7) & ~1u) != 0x58;
  return {2, matrix ? kMatrix : found == by_encoding.end() ? kOther : found->second};
}

Instruction decode_rdna_control(uint32_t word) {
  const uint32_t opcode = field(word, 16, 7);
  if (opcode == 9)
    return {1, kOther, field(word, 10, 6) != 63 ? Wait::kVectorMemory : Wait::kOther};
  // From gfx12 on each counter has a wait of its own. That for translation is brief.
  if (opcode >= 64 && opcode <= 75 && opcode != 69)
    return {1, kOther, is_among(opcode, {68, 70, 71}) ? Wait::kOther : Wait::kVectorMemory};
  if (opcode >= 32 && opcode <= 38) return {1, kBranch};
  return {1, opcode == (generation() >= 1200 ? 20 : 61) ? kBarrier : kOther};
}

Instruction decode_rdna(uint32_t word, uint32_t next) {
  const uint32_t encoding = word >> 26, first = field(word, 0, 9), second = field(next, 0, 9);
  if (word >> 31 == 0) {
    const uint32_t opcode = field(word, 25, 6);
    if (generation() == 1250 && is_among(opcode, {35, 36})) return {3, kValu};
    return {1 + (is_among(opcode, {44, 45, 55, 56}) ? 1 : extra_words(first)), kValu};
  }
  if (word >> 23 == kControlEncoding) return decode_rdna_control(word);
  if (generation() < 1200 && word >> 23 == 0x178)  // for stores
    return {1, kOther, Wait::kVectorMemory};
  if (word >> 30 == 2) return decode_scalar(word);
  if (encoding == 0x32) {  // two at once
    const bool constant =
        is_among(field(word, 22, 4), {1, 2}) || is_among(field(word, 17, 5), {1, 2});
    return {2u + (constant || first == kLiteral || second == kLiteral), kValu};
  }
  if (word >> 24 == 0xcf) return {3, kValu};
  if (word >> 24 == 0xce) return {1, kLds};
  if (encoding == 0x33 || encoding == 0x35) {
    const bool literal = field(next, 9, 9) == kLiteral || field(next, 18, 9) == kLiteral;
    const bool matrix = word >> 24 == 0xcc && field(word, 16, 8) >= 64;
    return {2u + (literal || extra_words(second)), matrix ? kMatrix : kValu};
  }
  if (encoding == 0x36) return {2, kLds};
  if (encoding == 0x3d) return {2, kScalar};
  if (encoding == 0x3e) return {2, kOther};
  const uint32_t size = generation() >= 1200 ? 3 : 2 + (encoding == 0x3c && word & 1);
  return {size, is_among(encoding, {0x37, 0x3b}) ? kFlat : kTexture};
}

}  // namespace

Instruction decode(uint32_t word, uint32_t next) {
  return is_rdna() ? decode_rdna(word, next) : decode_cdna(word);
}

}  // namespace sim
