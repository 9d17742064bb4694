#include "rocm/joining/other_tools.h"

#include <link.h>

#include <string_view>

namespace rocnb::rocm {
namespace {

constexpr std::string_view kEntryPoint = "rocprofiler_configure";

constexpr uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + letter;
  return hash;
}

// dlsym would need dlopen, and that runs the constructors of libraries which are still loading.
abi::Configure entry_point_of(const dl_phdr_info& library) {
  uintptr_t symbols = 0, names = 0, hashes = 0;
  for (const ElfW(Phdr)* header = library.dlpi_phdr;
       header < library.dlpi_phdr + library.dlpi_phnum; ++header) {
    if (header->p_type != PT_DYNAMIC) continue;
    for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(library.dlpi_addr + header->p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      // The loader leaves a read-only table's addresses relative.
      const uintptr_t value = entry->d_un.d_ptr;
      const uintptr_t address = value < library.dlpi_addr ? library.dlpi_addr + value : value;
      if (entry->d_tag == DT_SYMTAB) symbols = address;
      if (entry->d_tag == DT_STRTAB) names = address;
      if (entry->d_tag == DT_GNU_HASH) hashes = address;
    }
  }
  const auto* table = reinterpret_cast<const uint32_t*>(hashes);
  if (!symbols || !names || !table || !table[0]) return nullptr;
  const uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
  const uint32_t *buckets = table + 4 + 2 * filter_words, *chain = buckets + bucket_count;
  for (uint32_t index = buckets[gnu_hash(kEntryPoint) % bucket_count];
       index && index >= first_hashed; ++index) {
    const ElfW(Sym) & symbol = reinterpret_cast<const ElfW(Sym)*>(symbols)[index];
    if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
        reinterpret_cast<const char*>(names + symbol.st_name) == kEntryPoint)
      return reinterpret_cast<abi::Configure>(library.dlpi_addr + symbol.st_value);
    if (chain[index - first_hashed] & 1) break;
  }
  return nullptr;
}

}  // namespace

std::map<std::string, abi::Configure> other_tools() {
  std::map<std::string, abi::Configure> tools;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        const std::string_view path = library->dlpi_name;
        if (path.find("librocnb_", path.rfind('/') + 1) != std::string_view::npos) return 0;
        if (const abi::Configure configure = entry_point_of(*library))
          static_cast<decltype(tools)*>(found)->emplace(path, configure);
        return 0;
      },
      &tools);
  return tools;
}

uint64_t libraries_loaded_so_far() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t, void* result) {
        *static_cast<uint64_t*>(result) = first->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

}  // namespace rocnb::rocm
