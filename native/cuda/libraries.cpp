#include "cuda/libraries.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

#include "collector/libraries.h"

namespace rocnb::cuda {
namespace {

// That of CUDA 12.6. Earlier ones crash when they are detached from a process that has graphs.
constexpr uint32_t kOldestCupti = 24;
constexpr uint32_t kFirstCupti13 = 130000;

std::atomic<const Libraries*> bound;

#define ROCNB_BIND_CUDA(name, arguments) \
  &&(found.name = reinterpret_cast<decltype(found.name)>(dlsym(library, #name)))

bool bind_driver(Libraries& found) {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
  return library ROCNB_CUDA_FUNCTIONS(ROCNB_BIND_CUDA) &&
         found.cuDriverGetVersion(&found.driver_version) == 0;
}

bool bind_cupti(Libraries& found, const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  const bool whole = library ROCNB_CUPTI_FUNCTIONS(ROCNB_BIND_CUDA) &&
                     found.cuptiGetVersion(&found.cupti_version) == CUPTI_SUCCESS;
  const int major = found.cupti_version < kFirstCupti13 ? 12 : found.cupti_version / 10000;
  if (whole && found.cupti_version >= kOldestCupti && major <= found.driver_version / 1000) {
    Dl_info place;
    dladdr(reinterpret_cast<void*>(found.cuptiSubscribe), &place);
    found.cupti_path = place.dli_fname;
    return true;
  }
  if (library) dlclose(library);
  return false;
}

}  // namespace

const Libraries& load(const std::vector<std::string>& cupti_candidates) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (bound) return *bound;
  Libraries found;
  if (!bind_driver(found))
    throw std::runtime_error(
        "NVIDIA's driver library, libcuda.so.1, does not load. Install the driver, or start the "
        "container with --gpus all.");
  std::vector<std::string> paths = loaded_libraries("libcupti.so");
  paths.insert(paths.end(), cupti_candidates.begin(), cupti_candidates.end());
  for (const std::string& path : paths)
    if (bind_cupti(found, path)) return *(bound = new Libraries(found));
  throw std::runtime_error(
      std::string("No CUPTI of CUDA 12.6 or later was found that suits this driver. Run pip "
                  "install nvidia-cuda-cupti") +
      (found.driver_version < 13000 ? "-cu12" : "") + ", or point CUDA_HOME at a toolkit.");
}

bool loaded() { return bound; }

const Libraries& api() { return *bound.load(std::memory_order_relaxed); }

void check(CuptiResult result, const char* step) {
  switch (result) {
    case CUPTI_SUCCESS:
      return;
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      throw std::runtime_error(
          "Another profiler holds CUPTI, which serves one at a time. Call proton.finalize(), or "
          "leave Nsight or cuda-gdb; torch.profiler keeps it until the kernel is restarted.");
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      throw std::runtime_error(
          "This user may not sample NVIDIA GPUs. Leave out block 21, run with CAP_SYS_ADMIN, or "
          "have the nvidia module loaded with NVreg_RestrictProfilingToAdminUsers=0.");
    case CUPTI_ERROR_HARDWARE_BUSY:
      throw std::runtime_error(
          "Another process, such as Nsight Compute or DCGM, holds this GPU's sampler. End or "
          "pause it, or leave out block 21.");
  }
  const char* name = "an unknown error";
  api().cuptiGetResultString(result, &name);
  throw std::runtime_error(std::string("CUPTI could not ") + step + ": " + name +
                           ". Run rocnb doctor.");
}

std::optional<std::pair<std::string, int>> source_line(std::string_view cubin,
                                                       const std::string& function,
                                                       uint64_t offset) {
  CUpti_GetSassToSourceCorrelationParams query{
      sizeof query, cubin.data(), function.c_str(), cubin.size(), 0, offset, nullptr, nullptr};
  std::optional<std::pair<std::string, int>> found;
  if (api().cuptiGetSassToSourceCorrelation(&query) == CUPTI_SUCCESS && query.fileName) {
    const bool in_folder = query.dirName && *query.dirName && *query.fileName != '/';
    found = {(in_folder ? query.dirName + std::string("/") : "") + query.fileName,
             query.lineNumber};
  }
  std::free(query.fileName);
  std::free(query.dirName);
  return found;
}

}  // namespace rocnb::cuda
