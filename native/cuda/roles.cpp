#include "cuda/roles.h"

#include <string_view>
#include <utility>

#include "cuda/libraries.h"

namespace rocnb::cuda {
namespace {

constexpr uint32_t kMostCallbacks = 2048;

// By the start of the name. The first that fits holds.
constexpr std::pair<std::string_view, Role> kRoles[] = {
    {"cuLaunchHostFunc", Role::kCall},
    {"cuLaunchCooperativeKernelMultiDevice", Role::kKernels},
    {"cuLaunch", Role::kKernel},
    {"cuGraphLaunch", Role::kKernels},
    {"cuMemcpy", Role::kCopy},
    {"cuMemset", Role::kCopy},
    {"cuModuleUnload", Role::kUnload},
    {"cuLibraryUnload", Role::kUnload},
    {"cuProfilerStop", Role::kPause},
    {"cuProfilerStart", Role::kResume},
    // With no context yet, these two do not reach the driver.
    {"cudaProfilerStop", Role::kPause},
    {"cudaProfilerStart", Role::kResume},
    {"cuStreamBeginCapture", Role::kBeginCapture},
    {"cuStreamBeginRecapture", Role::kBeginCapture},
    {"cuStreamEndCapture", Role::kEndCapture},
};
// PyTorch makes ten such queries for each launch, and following them would cost more than the rest.
constexpr std::string_view kQueries[] = {"Get", "PeekAtLastError", "IsCapturing", "__cuda"};

Role role_of(std::string_view function) {
  for (const auto& [start, role] : kRoles)
    if (function.rfind(start, 0) == 0) return role;
  for (const std::string_view part : kQueries)
    if (function.find(part) != function.npos) return Role::kIgnored;
  return Role::kCall;
}

// An id with no name gets the enum's first value.
template <typename Meaning>
const std::vector<Meaning>& list(uint32_t domain, Meaning (*meaning_of)(std::string_view)) {
  auto& found = *new std::vector<Meaning>(kMostCallbacks);
  for (uint32_t id = 1; id < kMostCallbacks; ++id) {
    const char* name = nullptr;
    if (api().cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name)
      found[id] = meaning_of(name);
  }
  return found;
}

}  // namespace

const std::vector<Role>& roles(uint32_t domain) {
  static const auto& of_driver = list(CUPTI_CB_DOMAIN_DRIVER_API, role_of);
  static const auto& of_runtime = list(CUPTI_CB_DOMAIN_RUNTIME_API, role_of);
  return domain == CUPTI_CB_DOMAIN_DRIVER_API ? of_driver : of_runtime;
}

const std::vector<runtime_calls::Use>& uses() {
  static const auto& of_driver = list(CUPTI_CB_DOMAIN_DRIVER_API, runtime_calls::use_of);
  return of_driver;
}

}  // namespace rocnb::cuda
