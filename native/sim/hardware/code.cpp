#include "sim/hardware/code.h"

#include <elf.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <map>

namespace sim {
namespace {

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
enum Reason : uint8_t {
  kIssued,
  kFetch,
  kDependency,
  kWait,
  kInternal,
  kBarrierWait,
  kLostArbiter,
  kPipeFull
};

struct Instruction {
  uint32_t word;
  uint32_t size;  // in words
  Type type;
};

uint32_t field(uint32_t word, int low, int width) { return word >> low & ((1u << width) - 1); }

bool is_control(uint32_t word, uint32_t opcode) { return word >> 16 == (0xbf80 | opcode); }

Instruction decode(uint32_t word) {
  constexpr uint32_t kLiteral = 255;
  if (word >> 31 == 0) {  // short vector forms: a literal, DPP or SDWA takes a second word
    const uint32_t operand = field(word, 0, 9), opcode = field(word, 25, 6);
    const bool has_constant = opcode == 23 || opcode == 24 || opcode == 36 || opcode == 37;
    return {word, 1u + (has_constant || operand == kLiteral || operand == 249 || operand == 250),
            kValu};
  }
  if (word >> 23 == 0x17f) {  // program control
    const uint32_t opcode = field(word, 16, 7);
    const bool branches = opcode == 2 || (opcode >= 4 && opcode <= 9);
    return {word, 1, branches ? kBranch : opcode == 10 ? kBarrier : kOther};
  }
  if (word >> 30 == 2) {  // scalar arithmetic
    const bool one_source = word >> 23 == 0x17d,
               immediate = word >> 28 == 0xb && word >> 23 < 0x17d;
    const bool literal =
        immediate ? field(word, 23, 5) == 20
                  : field(word, 0, 8) == kLiteral || (!one_source && field(word, 8, 8) == kLiteral);
    return {word, 1u + literal, kScalar};
  }
  static const std::map<uint32_t, Type> by_encoding{{0x30, kScalar},  {0x34, kValu},
                                                    {0x36, kLds},     {0x37, kFlat},
                                                    {0x38, kTexture}, {0x3a, kTexture}};
  const auto found = by_encoding.find(word >> 26);
  const bool matrix =
      word >> 23 == 0x1a7 && field(word, 16, 7) >= 0x3e && (field(word, 16, 7) & ~1u) != 0x58;
  return {word, 2, matrix ? kMatrix : found == by_encoding.end() ? kOther : found->second};
}

// The whole model: how often a wave is seen in each state at one instruction.
std::vector<std::pair<Reason, double>> states_at(const Instruction& instruction) {
  if (is_control(instruction.word, 12)) {  // s_waitcnt
    const bool vector_memory =
        (field(instruction.word, 0, 4) | field(instruction.word, 14, 2) << 4) != 63;
    return {{kWait, vector_memory ? 60 : 8}};
  }
  switch (instruction.type) {
    case kBarrier:
      return {{kIssued, 1}, {kBarrierWait, 25}};
    case kBranch:
      return {{kIssued, 1}, {kFetch, 0.5}};
    case kValu:
      return {{kIssued, 1}, {kDependency, 0.4}, {kLostArbiter, 0.3}};
    case kScalar:
      return {{kIssued, 0.5}};
    case kOther:
      return {{kInternal, 0.2}};
    default:
      return {{kIssued, 1}, {kPipeFull, 2}};
  }
}

uint16_t pipe_of(Type type) {
  static const std::map<Type, int> bits{{kValu, 0},    {kMatrix, 1}, {kLds, 2},   {kScalar, 4},
                                        {kTexture, 5}, {kFlat, 6},   {kBranch, 9}};
  return bits.count(type) ? 1 << bits.at(type) : 0;
}

std::vector<Outcome> model(const char* code, uint64_t entry, uint64_t bytes) {
  std::map<int64_t, std::pair<Instruction, int>> listing;  // by word: with its loop depth
  for (int64_t at = 0; at * 4 < int64_t(bytes);) {
    uint32_t word;
    std::memcpy(&word, code + at * 4, 4);
    const Instruction instruction = decode(word);
    listing[at] = {instruction, 0};
    at += instruction.size;
    if (instruction.type == kBranch)
      for (auto in_loop = listing.lower_bound(at + int16_t(word)); in_loop != listing.end();
           ++in_loop)
        ++in_loop->second.second;
  }
  std::vector<Outcome> outcomes;
  double total = 0;
  for (const auto& [at, entry_and_depth] : listing) {
    const auto& [instruction, depth] = entry_and_depth;
    for (const auto& [reason, weight] : states_at(instruction))
      outcomes.push_back({entry + at * 4, reason == kIssued ? instruction.type : kNoInstruction,
                          reason, pipe_of(instruction.type),
                          total += weight * std::pow(8, std::min(depth, 2))});
  }
  return outcomes;
}

template <typename T>
T read(const char* image, uint64_t offset) {
  T value;
  std::memcpy(&value, image + offset, sizeof value);
  return value;
}

}  // namespace

const Outcome& Kernel::draw(double position) const {
  return *std::lower_bound(
      outcomes.begin(), outcomes.end(), position * outcomes.back().cumulative_weight,
      [](const Outcome& outcome, double weight) { return outcome.cumulative_weight < weight; });
}

std::unique_ptr<Module> load_module(const void* data, int gpu, uint64_t load_base) {
  static std::atomic<uint64_t> modules_loaded, kernels_loaded;
  const auto* image = static_cast<const char*>(data);
  if (!image || std::memcmp(image, ELFMAG, SELFMAG) != 0) return nullptr;
  const auto header = read<Elf64_Ehdr>(image, 0);
  if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN) return nullptr;
  auto module = std::make_unique<Module>(Module{
      ++modules_loaded, load_base, gpu, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr), {}});
  const auto section = [&](size_t index) {
    return read<Elf64_Shdr>(image, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  std::map<std::string, Elf64_Sym> symbols;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto table = section(index);
    if (table.sh_type != SHT_NOBITS)
      module->image_bytes = std::max<size_t>(module->image_bytes, table.sh_offset + table.sh_size);
    for (uint64_t at = 0; table.sh_type == SHT_DYNSYM && at < table.sh_size;
         at += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(image, table.sh_offset + at);
      symbols[image + section(table.sh_link).sh_offset + symbol.st_name] = symbol;
    }
  }
  const auto contents = [&](const Elf64_Sym& symbol) {
    const auto home = section(symbol.st_shndx);
    return image + home.sh_offset + (symbol.st_value - home.sh_addr);
  };
  // Kernels written in assembly declare no size, and reach to the next function.
  const auto size_of = [&](const Elf64_Sym& function) {
    if (function.st_size) return function.st_size;
    uint64_t end = section(function.st_shndx).sh_addr + section(function.st_shndx).sh_size;
    for (const auto& [name, other] : symbols)
      if (other.st_value > function.st_value && ELF64_ST_TYPE(other.st_info) == STT_FUNC)
        end = std::min(end, other.st_value);
    uint64_t size = end - function.st_value;
    while (size >= 4 && !read<uint32_t>(contents(function), size - 4)) size -= 4;  // padding
    return size;
  };
  for (const auto& [name, function] : symbols) {
    const auto found = symbols.find(name + ".kd");
    if (found == symbols.end() || !size_of(function)) continue;
    const char* descriptor = contents(found->second);
    const auto resources = read<uint32_t>(descriptor, 48);
    const uint32_t vgprs = (field(read<uint32_t>(descriptor, 44), 0, 6) + 1) * 4;
    module->kernels.push_back(std::make_shared<Kernel>(Kernel{
        ++kernels_loaded, module->id, load_base, gpu, name, found->second.st_value,
        function.st_value, read<uint32_t>(descriptor, 0), read<uint32_t>(descriptor, 4), vgprs,
        (field(resources, 0, 6) + 1) * 8 - vgprs, (field(resources, 6, 4) / 2 + 1) * 16,
        model(contents(function), function.st_value, size_of(function))}));
  }
  return module;
}

}  // namespace sim
