#include "rocm/code/unreported.h"

#include <elf.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "collector/collector.h"
#include "host/memory.h"
#include "rocm/code/addresses.h"
#include "rocm/code/image.h"
#include "rocm/code/loaded_copy.h"
#include "rocm/rocr.h"

namespace rocnb::rocm {
namespace {

// Guarded by the collector's lock. The ids lie far above the SDK's.
int32_t last_id = 1 << 30;
auto& found_ids = *new std::map<uint64_t, int32_t>;  // by load base

struct Loaded {
  uint64_t base = 0, size = 0;
  std::shared_ptr<const Image> image;
  bool from_memory = false;
};

struct Search {
  const std::set<uint64_t>& addresses;
  hsa_ven_amd_loader_1_03_pfn_t loader{};
  std::vector<Loaded> found{};
};

int32_t visit_code_object(HsaHandle, HsaHandle code_object, void* data) try {
  Search& search = *static_cast<Search*>(data);
  const auto get = [&](int32_t attribute, void* value) {
    search.loader.hsa_ven_amd_loader_loaded_code_object_get_info(code_object, attribute, value);
  };
  Loaded loaded;
  get(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE, &loaded.base);
  get(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE, &loaded.size);
  const auto sampled = search.addresses.lower_bound(loaded.base);
  if (sampled == search.addresses.end() || *sampled - loaded.base >= loaded.size)
    return HSA_STATUS_SUCCESS;
  uint64_t address = 0, bytes = 0;
  uint32_t uri_length = 0;
  get(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE, &address);
  get(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE, &bytes);
  get(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH, &uri_length);
  std::string uri(uri_length, '\0');
  get(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI, uri.data());
  loaded.image = copy_image(uri, [&] {
    std::string image(bytes, '\0');
    loaded.from_memory = true;
    return host::copy_if_mapped(address, image.data(), bytes) == bytes ? image : std::string();
  });
  search.found.push_back(std::move(loaded));
  return HSA_STATUS_SUCCESS;
} catch (const std::bad_alloc&) {
  return HSA_STATUS_ERROR;
}

// Each kernel has a descriptor, NAME.kd, which gives its memory and where its code starts.
std::vector<Symbol> kernels_in(std::string_view image) {
  std::vector<Symbol> kernels;
  if (image.substr(0, SELFMAG) != ELFMAG) return kernels;
  const auto header = field_at<Elf64_Ehdr>(image, 0);
  const auto section = [&](size_t index) {
    return field_at<Elf64_Shdr>(image, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_DYNSYM || table.sh_size > image.size()) continue;
    for (uint64_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto entry = field_at<Elf64_Sym>(image, table.sh_offset + at);
      const uint64_t name_at = section(table.sh_link).sh_offset + entry.st_name;
      std::string_view name = image.substr(std::min<uint64_t>(name_at, image.size()));
      name = name.substr(0, name.find('\0'));
      if (name.size() <= 3 || name.substr(name.size() - 3) != ".kd") continue;
      const Elf64_Shdr home = section(entry.st_shndx);
      const uint64_t descriptor = home.sh_offset + entry.st_value - home.sh_addr;
      SymbolRecord& record = kernels.emplace_back(Symbol{{}, std::string(name)}).record;
      record.lds_bytes = field_at<int32_t>(image, descriptor);
      record.scratch_bytes = field_at<int32_t>(image, descriptor + 4);
      record.offset = entry.st_value + field_at<int64_t>(image, descriptor + 16);
      record.vgprs = record.agprs = record.sgprs = kUnknown;
    }
  }
  return kernels;
}

void add_to_catalog(const Loaded& loaded) {
  std::vector<Symbol> kernels = kernels_in(loaded.image ? loaded.image->bytes : std::string_view());
  const collector::Lock lock;
  const auto [entry, added] = found_ids.try_emplace(loaded.base, ++last_id);
  if (!added) return;  // by another GPU's thread
  lock.catalog().load(entry->second, loaded.image);
  for (Symbol& kernel : kernels) {
    kernel.record.symbol_id = ++last_id;
    kernel.record.code_object_id = entry->second;
    lock.catalog().add(std::move(kernel));
  }
  code_addresses().load(entry->second, loaded.base, loaded.size);
}

}  // namespace

void find_unreported_code(const std::set<uint64_t>& addresses) {
  Search search{addresses};
  if (rocr().hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof search.loader,
                                                  &search.loader) != HSA_STATUS_SUCCESS)
    return;
  search.loader.hsa_ven_amd_loader_iterate_executables(
      [](HsaHandle executable, void* data) {
        return static_cast<Search*>(data)
            ->loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(
                executable, visit_code_object, data);
      },
      &search);
  for (Loaded& loaded : search.found) {
    // Its owner may have freed that memory since, and even put other code there. ROCr is asked
    // only now, since it holds its loader's lock during the search.
    if (loaded.from_memory) {
      const void* copy = nullptr;
      search.loader.hsa_ven_amd_loader_query_host_address(reinterpret_cast<void*>(loaded.base),
                                                          &copy);
      std::string bytes = checked_image(loaded.image ? loaded.image->bytes : "", copy, loaded.size);
      loaded.image = bytes.empty() ? nullptr : std::make_shared<const Image>(std::move(bytes));
    }
    add_to_catalog(loaded);
  }
}

void forget_unreported_code() {
  const collector::Lock lock;
  for (const auto& [base, id] : std::exchange(found_ids, {})) {
    lock.catalog().unload(id);
    if (const auto there = code_addresses().find(base, INT64_MAX);
        there && there->code_object_id == id)
      code_addresses().unload(base);
  }
}

}  // namespace rocnb::rocm
