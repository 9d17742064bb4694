#include "rocm/joining/discovery.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "rocm/joining/other_tools.h"
#include "rocm/joining/tool.h"

namespace rocnb::rocm {
namespace {

constexpr const char* kToolsVariable = "ROCP_TOOL_LIBRARIES";

// Other threads still see the symbol, or a runtime that they start would tell no one.
std::atomic<long> hidden_from_thread;
std::atomic<int> lookups_while_hidden;

Dl_info library_of(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library;
}

Dl_info collector_library() { return library_of(&hidden_from_thread); }

// The SDK splits its list at colons, and ends the process if a library in it does not load.
std::string listed(const std::string& path) {
  const bool loads = path.find(':') == std::string::npos && access(path.c_str(), R_OK) == 0;
  return loads ? path + ":" : "";
}

std::string tool_library() {
  return std::filesystem::path(collector_library().dli_fname).replace_filename("librocnb_tool.so");
}

}  // namespace

void become_visible() {
  dlopen(collector_library().dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  if (!dlopen(tool_library().c_str(), RTLD_NOW | RTLD_GLOBAL))
    throw std::runtime_error(std::string(dlerror()) + ". Install rocnb again.");
}

// The SDK's first lookup is in our library, which heads the list.
Configure visible_entry_point() {
  const bool hidden = hidden_from_thread == syscall(SYS_gettid) && lookups_while_hidden++ > 0;
  return hidden ? nullptr : configure_tool;
}

bool sdk_is_global() {
  const void* first = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
  return first && library_of(first).dli_fbase != collector_library().dli_fbase;
}

NamedTools::NamedTools() {
  std::string list = listed(tool_library());
  if (list.empty()) return;  // the SDK then finds everyone in its own slow way
  if (const char* users = std::getenv(kToolsVariable)) list += users + std::string(":");
  for (const auto& [path, configure] : other_tools()) list += listed(path);
  list_.emplace(kToolsVariable, list.c_str());
  // Loaded beforehand, so that the loader makes no lookup of its own.
  dlopen(tool_library().c_str(), RTLD_NOW);
  lookups_while_hidden = 0;
  hidden_from_thread = syscall(SYS_gettid);
}

NamedTools::~NamedTools() { hidden_from_thread = 0; }

}  // namespace rocnb::rocm
