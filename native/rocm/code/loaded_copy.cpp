#include "rocm/code/loaded_copy.h"

#include <elf.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "host/memory.h"

namespace rocnb::rocm {
namespace {

enum SectionNumber : uint16_t { kNoSection, kSymbols, kSymbolNames, kCode, kData, kSectionCount };

template <typename T>
void put_at(std::string& image, uint64_t offset, const T& value) {
  std::memcpy(image.data() + offset, &value, sizeof value);
}

// Empty if the copy cannot be read, or does not start with the image's header.
std::vector<Elf64_Phdr> segments_of(std::string_view copy) {
  const auto header = field_at<Elf64_Ehdr>(copy, 0);
  std::vector<Elf64_Phdr> segments;
  const uint64_t end = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
  if (copy.substr(0, SELFMAG) != ELFMAG || end > copy.size()) return segments;
  for (uint64_t at = header.e_phoff; at < end; at += sizeof(Elf64_Phdr))
    segments.push_back(field_at<Elf64_Phdr>(copy, at));
  return segments;
}

std::string read_copy(const void* address, uint64_t load_size) {
  const auto read = [&](uint64_t size) {
    std::string copy(std::min(size, load_size), '\0');
    copy.resize(host::copy_if_mapped(uint64_t(address), copy.data(), copy.size()));
    return copy;
  };
  uint64_t end = 0;
  for (const Elf64_Phdr& segment : segments_of(read(4096)))
    end = std::max(end, segment.p_vaddr + segment.p_filesz);
  std::string copy = read(end);
  return copy.size() == end ? copy : std::string();
}

// The loader writes to data, but not to the header or the instructions.
bool is_same_code(std::string_view stored, std::string_view copy) {
  for (const Elf64_Phdr& own : segments_of(copy))
    if (own.p_type == PT_LOAD && (own.p_flags & PF_X) &&
        stored.substr(std::min<uint64_t>(own.p_offset, stored.size()), own.p_filesz) !=
            copy.substr(own.p_vaddr, own.p_filesz))
      return false;
  return stored.substr(0, sizeof(Elf64_Ehdr)) == copy.substr(0, sizeof(Elf64_Ehdr));
}

std::string with_sections(std::string image) {
  auto header = field_at<Elf64_Ehdr>(image, 0);
  std::map<int64_t, uint64_t> dynamic;
  Elf64_Phdr code{};
  uint64_t place = header.e_phoff;
  for (Elf64_Phdr segment : segments_of(image)) {
    segment.p_offset = segment.p_vaddr;
    put_at(image, std::exchange(place, place + sizeof segment), segment);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) code = segment;
    for (uint64_t at = 0; segment.p_type == PT_DYNAMIC && at < segment.p_filesz;
         at += sizeof(Elf64_Dyn)) {
      const auto entry = field_at<Elf64_Dyn>(image, segment.p_vaddr + at);
      dynamic[entry.d_tag] = entry.d_un.d_val;
    }
  }
  // Nothing gives the number of symbols, but the next table starts where they end.
  const uint64_t symbols = dynamic[DT_SYMTAB];
  uint64_t end = image.size();
  for (const int64_t table : {DT_HASH, DT_GNU_HASH, DT_STRTAB})
    if (dynamic[table] > symbols) end = std::min(end, dynamic[table]);
  if (!symbols || !code.p_filesz || end == image.size()) return {};
  for (uint64_t at = symbols; at + sizeof(Elf64_Sym) <= end; at += sizeof(Elf64_Sym)) {
    auto symbol = field_at<Elf64_Sym>(image, at);
    if (symbol.st_shndx)
      symbol.st_shndx = symbol.st_value - code.p_vaddr < code.p_filesz ? kCode : kData;
    put_at(image, at, symbol);
  }
  Elf64_Shdr sections[kSectionCount]{};
  const auto describe = [&](SectionNumber number, uint32_t type, uint64_t start, uint64_t size) {
    sections[number] = {0, type, SHF_ALLOC, start, start, size, 0, 0, 1, 0};
  };
  describe(kSymbols, SHT_DYNSYM, symbols, end - symbols);
  describe(kSymbolNames, SHT_STRTAB, dynamic[DT_STRTAB], dynamic[DT_STRSZ]);
  describe(kCode, SHT_PROGBITS, code.p_vaddr, code.p_filesz);
  describe(kData, SHT_PROGBITS, 0, image.size());
  sections[kSymbols].sh_link = kSymbolNames;
  sections[kSymbols].sh_entsize = sizeof(Elf64_Sym);
  sections[kCode].sh_flags |= SHF_EXECINSTR;
  header.e_shoff = image.size();
  header.e_shnum = kSectionCount;
  header.e_shstrndx = kSymbolNames;  // whose first name is empty
  put_at(image, 0, header);
  return image.append(reinterpret_cast<const char*>(sections), sizeof sections);
}

}  // namespace

std::string checked_image(std::string stored, const void* host_address, uint64_t load_size) {
  std::string copy = host_address ? read_copy(host_address, load_size) : std::string();
  return copy.empty() || is_same_code(stored, copy) ? stored : with_sections(std::move(copy));
}

}  // namespace rocnb::rocm
