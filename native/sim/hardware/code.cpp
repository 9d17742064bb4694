#include "sim/hardware/code.h"

#include <elf.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "sim/config.h"
#include "sim/hardware/instructions.h"

namespace sim {
namespace {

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

// The whole model: how often a wave is seen in each state at one instruction.
std::vector<std::pair<Reason, double>> states_at(const Instruction& instruction) {
  if (instruction.wait != Wait::kNone)
    return {{kWait, instruction.wait == Wait::kVectorMemory ? 60 : 8}};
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
    uint32_t words[2] = {};
    std::memcpy(words, code + at * 4, std::min<uint64_t>(sizeof words, bytes - at * 4));
    const uint32_t word = words[0];
    const Instruction instruction = decode(word, words[1]);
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

// Each kernel's own arguments, by its descriptor's name. The metadata's keys come in order, so
// they are picked out of the MessagePack as they pass.
std::map<std::string, std::vector<Argument>> arguments_in(std::string_view notes) {
  std::map<std::string, std::vector<Argument>> found;
  std::vector<Argument> own;
  Argument next{};
  for (size_t at = 0; at + 16 < notes.size(); ++at) {
    const auto skips = [&](std::string_view key) {
      const bool is_key =
          uint8_t(notes[at]) == 0xa0 + key.size() && notes.substr(at + 1, key.size()) == key;
      at += is_key ? 1 + key.size() : 0;
      return is_key;
    };
    // A small number or length is in the tag. A larger one follows it, in one or two bytes.
    const auto number = [&](uint8_t one_byte) -> uint32_t {
      const uint8_t tag = notes[at];
      if (tag < one_byte) return tag & (one_byte == 0xcc ? 0x7f : 0x1f);
      const uint8_t first = notes[++at];
      return tag == one_byte ? first : first << 8 | uint8_t(notes[++at]);
    };
    const auto text = [&] {
      const uint32_t size = number(0xd9);
      return notes.substr(at + 1, size);
    };
    if (skips(".offset"))
      next.offset = number(0xcc);
    else if (skips(".size"))
      next.size = number(0xcc);
    else if (skips(".value_kind") && text().substr(0, 7) != "hidden_")
      own.push_back(next);
    else if (skips(".symbol"))
      found[std::string(text())] = std::exchange(own, {});
  }
  return found;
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
  std::map<std::string, std::vector<Argument>> arguments;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto table = section(index);
    if (table.sh_type != SHT_NOBITS)
      module->image_bytes = std::max<size_t>(module->image_bytes, table.sh_offset + table.sh_size);
    if (table.sh_type == SHT_NOTE)
      arguments.merge(arguments_in({image + table.sh_offset, table.sh_size}));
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
    // As the SDK reads them.
    const uint32_t allocated = (field(resources, 0, 6) + 1) * (generation() == 1250 ? 16 : 8);
    const uint32_t vgprs =
        is_rdna() ? allocated : (field(read<uint32_t>(descriptor, 44), 0, 6) + 1) * 4;
    const uint32_t sgprs = is_rdna() ? 128 : (field(resources, 6, 4) / 2 + 1) * 16;
    module->kernels.push_back(std::make_shared<Kernel>(Kernel{
        ++kernels_loaded, module->id, load_base, gpu, name, found->second.st_value,
        function.st_value, read<uint32_t>(descriptor, 0), read<uint32_t>(descriptor, 4), vgprs,
        allocated - vgprs, sgprs, model(contents(function), function.st_value, size_of(function)),
        read<uint32_t>(descriptor, 8), arguments[name + ".kd"]}));
  }
  return module;
}

}  // namespace sim
