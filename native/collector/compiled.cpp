#include "collector/compiled.h"

#include <elf.h>

#include <cstring>

namespace rocnb {
namespace {

constexpr uint16_t kAmdGpuMachine = 224;
constexpr uint32_t kMetadataNote = 32;

// Removes `size` bytes from the front, or all that is left.
std::string_view take(std::string_view& rest, uint64_t size) {
  const std::string_view front = rest.substr(0, size);
  rest.remove_prefix(front.size());
  return front;
}

std::string_view from(std::string_view bytes, uint64_t offset) {
  take(bytes, offset);
  return bytes;
}

template <class T>
T take_struct(std::string_view& rest) {
  T value{};
  const std::string_view bytes = take(rest, sizeof value);
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// The start of one MessagePack value. A map's or an array's items follow it.
struct Value {
  uint64_t number = 0;
  std::string_view text{};
  uint64_t items = 0;  // a map's keys count too
};

Value take_value(std::string_view& rest) {
  const auto number = [&](int bytes) {
    uint64_t value = 0;
    for (const unsigned char byte : take(rest, bytes)) value = value << 8 | byte;
    return value;
  };
  const uint64_t tag = number(1);
  if (tag <= 0x7f) return {tag};
  if (tag <= 0x8f) return {0, {}, 2 * (tag - 0x80)};
  if (tag <= 0x9f) return {0, {}, tag - 0x90};
  if (tag <= 0xbf) return {0, take(rest, tag - 0xa0)};
  if (tag <= 0xc3 || tag >= 0xe0) return {};  // nil, a boolean or a small negative number
  if (tag <= 0xc6) return {0, take(rest, number(1 << (tag - 0xc4)))};
  if (tag >= 0xca && tag <= 0xd3) return {number(1 << (tag & 3))};  // a float or an integer
  if (tag >= 0xd9 && tag <= 0xdb) return {0, take(rest, number(1 << (tag - 0xd9)))};
  if (tag >= 0xdc) return {0, {}, number(tag & 1 ? 4 : 2) * (tag >= 0xde ? 2 : 1)};
  rest = {};  // an extension, which no compiler writes
  return {};
}

void skip(std::string_view& rest, uint64_t items) {
  while (items && !rest.empty()) items += take_value(rest).items - 1;
}

// Calls `visit(key, value)` for each entry of a map. It must take or skip the value's items.
template <class Visit>
void take_map(std::string_view& rest, Visit visit) {
  for (uint64_t left = take_value(rest).items / 2; left && !rest.empty(); --left) {
    const std::string_view key = take_value(rest).text;
    visit(key, take_value(rest));
  }
}

void take_kernel(std::string_view& rest, CompiledKernels& kernels) {
  std::string_view symbol;
  CompiledRecord record{};
  take_map(rest, [&](std::string_view key, const Value& value) {
    if (key == ".symbol") symbol = value.text;
    if (key == ".vgpr_count") record.vgpr_count = value.number;
    if (key == ".agpr_count") record.agprs = value.number;
    if (key == ".sgpr_count") record.sgprs = value.number;
    if (key == ".vgpr_spill_count") record.spills = value.number;
    skip(rest, value.items);
  });
  kernels.emplace(symbol, record);
}

// A linker that joins several objects keeps the note of each.
void read_notes(std::string_view notes, CompiledKernels& kernels) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  while (!notes.empty()) {
    const auto note = take_struct<Elf64_Nhdr>(notes);
    const std::string_view owner = take(notes, padded(note.n_namesz));
    std::string_view rest = take(notes, padded(note.n_descsz));
    if (note.n_type != kMetadataNote || owner.substr(0, 6) != "AMDGPU") continue;
    take_map(rest, [&](std::string_view key, const Value& value) {
      if (key != "amdhsa.kernels") return skip(rest, value.items);
      for (uint64_t left = value.items; left && !rest.empty(); --left) take_kernel(rest, kernels);
    });
  }
}

}  // namespace

CompiledKernels compiled_kernels(std::string_view image) {
  CompiledKernels kernels;
  std::string_view rest = image;
  const auto header = take_struct<Elf64_Ehdr>(rest);
  if (header.e_machine != kAmdGpuMachine) return kernels;
  rest = from(image, header.e_phoff);
  for (int left = header.e_phnum; left > 0; --left) {
    const auto segment = take_struct<Elf64_Phdr>(rest);
    if (segment.p_type == PT_NOTE)
      read_notes(from(image, segment.p_offset).substr(0, segment.p_filesz), kernels);
  }
  return kernels;
}

}  // namespace rocnb
