#include "cuda/code/module.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "collector/catalog.h"
#include "cuda/libraries.h"

namespace rocnb::cuda {
namespace {

// An entry of .nv.info. Only one of the sized format has bytes after it.
struct Attribute {
  uint8_t format, kind;
  uint16_t bytes;
};
struct StackSize {
  uint32_t symbol;
  int32_t bytes;  // -1 for a recursive function
};
struct ParameterInfo {
  uint32_t index;
  uint16_t ordinal, offset;
  uint32_t flags;  // they hold its size
};
constexpr uint8_t kSizedFormat = 4, kLeastStackSize = 0x12;
constexpr uint8_t kParameter = 0x17, kLargeParameter = 0x45;
constexpr std::string_view kKernelInfo = ".nv.info.";

// Zeros, if it lies past the end.
template <typename Entry>
Entry entry_at(std::string_view cubin, uint64_t table, uint64_t index = 0) {
  Entry entry{};
  const uint64_t offset = table + index * sizeof entry;
  if (offset < cubin.size() && sizeof entry <= cubin.size() - offset)
    std::memcpy(&entry, &cubin[offset], sizeof entry);
  return entry;
}

std::string_view text_at(std::string_view cubin, uint64_t offset) {
  const std::string_view rest = cubin.substr(std::min<uint64_t>(offset, cubin.size()));
  return rest.substr(0, rest.find('\0'));
}

// Calls `visit(kind, offset)` for each attribute that has bytes.
template <typename Visit>
void each_attribute(std::string_view cubin, const Elf64_Shdr& info, Visit visit) {
  for (uint64_t at = info.sh_offset; at < info.sh_offset + info.sh_size;) {
    const auto attribute = entry_at<Attribute>(cubin, at);
    at += sizeof attribute;
    if (attribute.format != kSizedFormat) continue;
    visit(attribute.kind, at);
    at += attribute.bytes;
  }
}

// By index in the symbol table.
std::unordered_map<uint32_t, int32_t> stack_sizes(std::string_view cubin, const Elf64_Shdr& info) {
  std::unordered_map<uint32_t, int32_t> sizes;
  each_attribute(cubin, info, [&](uint8_t kind, uint64_t at) {
    const auto size = entry_at<StackSize>(cubin, at);
    if (kind == kLeastStackSize) sizes[size.symbol] = size.bytes;
  });
  return sizes;
}

std::vector<Module::Parameter> parameters_of(std::string_view cubin, const Elf64_Shdr& info) {
  std::vector<Module::Parameter> found;
  each_attribute(cubin, info, [&](uint8_t kind, uint64_t at) {
    const auto one = entry_at<ParameterInfo>(cubin, at);
    if (kind == kParameter) found.push_back({one.ordinal, one.offset, uint16_t(one.flags >> 18)});
    if (kind == kLargeParameter) found.push_back({one.ordinal, one.offset, uint16_t(one.flags)});
  });
  return found;
}

}  // namespace

void Module::parse() {
  const std::string_view cubin = cubin_;
  hash = code_hash(cubin);
  const auto header = entry_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](size_t index) {
    return entry_at<Elf64_Shdr>(cubin, header.e_shoff, index);
  };
  Elf64_Shdr symbols{}, info{};
  std::unordered_map<std::string_view, Elf64_Shdr> kernel_infos;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto one = section(index);
    const std::string_view name =
        text_at(cubin, section(header.e_shstrndx).sh_offset + one.sh_name);
    if (one.sh_offset > cubin.size() || one.sh_size > cubin.size()) continue;
    if (name == ".symtab") symbols = one;
    if (name == ".nv.info") info = one;
    if (sampled_ && name.rfind(kKernelInfo, 0) == 0)
      kernel_infos[name.substr(kKernelInfo.size())] = one;
  }
  const auto stacks = stack_sizes(cubin, info);
  for (size_t row = 0; row < symbols.sh_size / sizeof(Elf64_Sym); ++row) {
    const auto symbol = entry_at<Elf64_Sym>(cubin, symbols.sh_offset, row);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const auto stack = stacks.find(row);
    functions_.emplace(text_at(cubin, section(symbols.sh_link).sh_offset + symbol.st_name),
                       Function{int64_t(section(symbol.st_shndx).sh_offset + symbol.st_value),
                                stack == stacks.end() ? kUnknown : stack->second});
  }
  if (!sampled_) return;
  for (auto& [name, function] : functions_)
    function.parameters = parameters_of(cubin, kernel_infos[name]);
  image = cubin;
  CUpti_GetCubinCrcParams query{sizeof query, cubin.size(), cubin.data(), 0};
  api().cuptiGetCubinCrc(&query);
  crc = query.cubinCrc;
}

Module::Function Module::function(const std::string& name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? Function{} : found->second;
}

}  // namespace rocnb::cuda
