// How a tool joins: the parts of rocprofiler-register and of the SDK that find and lock it.
#include <dlfcn.h>

#include <atomic>
#include <mutex>
#include <set>
#include <sstream>
#include <vector>

#include "collector/libraries.h"
#include "sim/config.h"
#include "sim/hardware/truth.h"
#include "sim/sdk/sdk.h"

extern "C"
    [[gnu::weak, gnu::visibility("default")]] rocnb::abi::rocprofiler_tool_configure_result_t*
    rocprofiler_configure(uint32_t, const char*, uint32_t, rocnb::abi::rocprofiler_client_id_t*);

namespace sim {
namespace {

const char* const kNames[] = {"hip", "hsa", "roctx"};
std::atomic<bool> started[kRuntimeCount], traced[kRuntimeCount];
std::atomic<int> init_status;  // 0 before, -1 during and 1 after initialisation
auto& table_callbacks = *new std::vector<TableCallback>;

Configure entry_point_in(void* library) {
  return reinterpret_cast<Configure>(dlsym(library, "rocprofiler_configure"));
}

std::vector<Configure> find_tools(Configure forced) {
  std::vector<Configure> tools{forced};
  std::istringstream listed(std::getenv("ROCP_TOOL_LIBRARIES") ?: "");
  for (std::string path; std::getline(listed, path, ':');)
    if (!path.empty()) tools.push_back(entry_point_in(dlopen(path.c_str(), RTLD_LAZY)));
  tools.push_back(rocprofiler_configure);
  if (!entry_point_in(RTLD_DEFAULT)) return tools;
  log_event("library_search");
  for (const std::string& path : rocnb::loaded_libraries(""))
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      tools.push_back(entry_point_in(library));
  return tools;
}

void admit(const std::vector<Configure>& tools) {
  static auto& admitted = *new std::set<Configure>{nullptr};
  init_status = -1;
  for (const Configure configure : tools) {
    rocprofiler_client_id_t client{sizeof client, nullptr, 0};
    if (!admitted.insert(configure).second) continue;
    if (const auto* tool = configure(10000, "1.0.0", 0, &client))
      tool->initialize(nullptr, tool->tool_data);
  }
  init_status = 1;
}

void initialise(Configure forced) {
  static std::once_flag once;
  std::call_once(once, [&] {
    setenv("ROCPROFILER_REGISTER_LIBRARY", "librocnb_sim.so", 0);
    admit(find_tools(forced));
  });
}

void* table_of(Runtime runtime) {
  return runtime == kHsa ? static_cast<void*>(&hsa_table()) : &started[runtime];
}

// HIP sends this table as it loads. SDK 1.3 asks for it again, and aborts if it comes twice.
std::atomic<int> compiler_tables;

[[gnu::constructor]] void send_compiler_table() {
  void *table = &compiler_tables, *visible = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
  if (setting("replays") && visible)
    reinterpret_cast<SetApiTable>(visible)("hip_compiler", 0, 0, &table, 1);
}

int accept_table(const char*, uint64_t, uint64_t, void** tables, uint64_t) {
  initialise(nullptr);
  if (tables[0] == &compiler_tables && ++compiler_tables > 1) std::abort();
  for (const Runtime runtime : {kHip, kHsa, kRoctx}) {
    if (tables[0] != table_of(runtime)) continue;
    if (runtime == kHsa) adopt_hsa_table(hsa_table());
    traced[runtime] = true;
    if (runtime == kRoctx) continue;
    const int32_t type = runtime == kHsa ? ROCPROFILER_HSA_TABLE : ROCPROFILER_HIP_RUNTIME_TABLE;
    for (const TableCallback callback : table_callbacks) callback(type, 0, 0, tables, 1, nullptr);
  }
  return 0;
}

void propagate(Runtime runtime) {
  if (!rocprofiler_configure && !entry_point_in(RTLD_DEFAULT) && !init_status) return;
  const auto visible =
      reinterpret_cast<SetApiTable>(dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table"));
  void* table = table_of(runtime);
  (visible ? visible : accept_table)(kNames[runtime], 0, 0, &table, 1);
}

}  // namespace

void start_runtime(Runtime runtime) {
  static std::once_flag once[kRuntimeCount];
  std::call_once(once[runtime], [&] {
    started[runtime] = true;
    propagate(runtime);
  });
}

bool has_started(Runtime runtime) { return started[runtime]; }

bool is_traced(Runtime runtime) { return traced[runtime]; }

bool is_configuring() { return init_status < 0; }

SIM_EXPORT Status rocprofiler_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch) {
  const Version version = sdk_version();
  *major = version[0], *minor = version[1], *patch = version[2];
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_is_initialized(int* status) {
  *status = init_status;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_force_configure(Configure configure) {
  if (init_status && !is_sdk_of_2026()) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  if (init_status) {
    admit({configure});
  } else {
    setenv("ROCPROFILER_REGISTER_FORCE_LOAD", "1", 1);
    initialise(configure);
    send_compiler_table();
  }
  for (const Runtime runtime : {kHip, kHsa, kRoctx})
    if (started[runtime] && is_sdk_of_2026()) propagate(runtime);
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_at_intercept_table_registration(TableCallback callback, int, void*) {
  if (!is_configuring()) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  table_callbacks.push_back(callback);
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT int rocprofiler_set_api_table(const char* name, uint64_t version, uint64_t instance,
                                         void** tables, uint64_t count) {
  return accept_table(name, version, instance, tables, count);
}

struct RegistrationInfo {
  size_t size;
  const char* common_name;
};

SIM_EXPORT int rocprofiler_register_iterate_registration_info(int (*visit)(RegistrationInfo*,
                                                                           void*),
                                                              void* data) {
  for (const Runtime runtime : {kHip, kHsa, kRoctx}) {
    RegistrationInfo info{sizeof info, kNames[runtime]};
    if (started[runtime] && visit(&info, data) != 0) break;
  }
  return 0;
}

SIM_EXPORT int rocprofiler_register_invoke_nonpropagated_registrations() {
  for (const Runtime runtime : {kHip, kHsa, kRoctx})
    if (started[runtime] && !traced[runtime]) propagate(runtime);
  return 0;
}

}  // namespace sim
