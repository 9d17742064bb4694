#include "rocm/rocr.h"

#include <dlfcn.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "collector/libraries.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {
namespace {

std::atomic<const Rocr*> bound;

std::optional<Rocr> bind_if_started(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (!library) return std::nullopt;
  Rocr found;
#define ROCNB_BIND_ROCR(Result, name, arguments)                                     \
  if (!(found.name = reinterpret_cast<decltype(found.name)>(dlsym(library, #name)))) \
    return std::nullopt;
  ROCNB_ROCR_FUNCTIONS(ROCNB_BIND_ROCR)
#undef ROCNB_BIND_ROCR
  const int32_t status =
      found.hsa_system_get_info(HSA_SYSTEM_INFO_VERSION_MINOR, &found.minor_version);
  return status == HSA_STATUS_SUCCESS ? std::optional(found) : std::nullopt;
}

template <typename Table>
bool has_layout(const Table* table, int32_t major_version) {
  return table && table->version.major_id == uint32_t(major_version) &&
         table->version.minor_id >= sizeof(Table);
}

}  // namespace

const Rocr* started_rocr() {
  if (bound) return bound;
  std::vector<std::string> paths = loaded_libraries("libhsa-runtime64");
  // The simulated device is all of ROCm's libraries in one.
  if (sdk_loaded()) paths.insert(paths.begin(), sdk().path);
  for (const std::string& path : paths)
    if (const std::optional<Rocr> found = bind_if_started(path)) return bound = new Rocr(*found);
  return nullptr;
}

const Rocr& rocr() { return *bound; }

bool is_known(const HsaApiTable& table) {
  return has_layout(&table, HSA_API_TABLE_MAJOR_VERSION) &&
         has_layout(table.core_, HSA_CORE_API_TABLE_MAJOR_VERSION) &&
         has_layout(table.amd_ext_, HSA_AMD_EXT_API_TABLE_MAJOR_VERSION);
}

}  // namespace rocnb::rocm
