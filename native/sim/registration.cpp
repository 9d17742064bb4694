// How a tool joins: the parts of rocprofiler-register and of the SDK that find and lock it.
#include <dlfcn.h>

#include <atomic>
#include <mutex>

#include "sim/config.h"
#include "sim/sdk.h"

namespace sim {
namespace {

const char* const kNames[] = {"hip", "hsa", "roctx"};
std::atomic<bool> started[kRuntimeCount], traced[kRuntimeCount];
std::atomic<int> init_status;  // 0 before, -1 during and 1 after initialisation

void initialise(Configure forced) {
  static std::once_flag once;
  std::call_once(once, [&] {
    init_status = -1;
    setenv("ROCPROFILER_REGISTER_LIBRARY", "librocnb_sim.so", 0);
    const auto visible = reinterpret_cast<Configure>(dlsym(RTLD_DEFAULT, "rocprofiler_configure"));
    for (const Configure configure : {forced, visible == forced ? nullptr : visible}) {
      rocprofiler_client_id_t client{sizeof client, nullptr, 0};
      if (const auto* tool = configure ? configure(10000, "1.0.0", 0, &client) : nullptr)
        tool->initialize(nullptr, tool->tool_data);
    }
    init_status = 1;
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

// Later SDKs have two more ways to a queue's packets.
bool registers_through_table() {
  const char* wanted = std::getenv("ROCPROFILER_QUEUE_INTERPOSITION");
  return !setting("attach") && (!setting("inline_queues") || (wanted && *wanted == '0'));
}

int accept_table(const char*, uint64_t, uint64_t, void** tables, uint64_t) {
  initialise(nullptr);
  if (tables[0] == &compiler_tables && ++compiler_tables > 1) std::abort();
  for (const Runtime runtime : {kHip, kHsa, kRoctx})
    if (tables[0] == table_of(runtime)) {
      if (runtime == kHsa && registers_through_table()) adopt_hsa_table(hsa_table());
      traced[runtime] = true;
    }
  return 0;
}

void propagate(Runtime runtime) {
  if (traced[runtime] || !dlsym(RTLD_DEFAULT, "rocprofiler_configure")) return;
  const auto visible =
      reinterpret_cast<SetApiTable>(dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table"));
  const SetApiTable send = visible ? visible : accept_table;
  void *table = table_of(runtime), *attach_table = &init_status;
  if (runtime == kHsa) adopt_hsa_table(hsa_table());  // before any tool has changed it
  if (runtime == kHsa && setting("attach")) send("rocattach", 0, 0, &attach_table, 1);
  send(kNames[runtime], 0, 0, &table, 1);
}

}  // namespace

void start_runtime(Runtime runtime) {
  static std::once_flag once[kRuntimeCount];
  std::call_once(once[runtime], [&] {
    started[runtime] = true;
    propagate(runtime);
  });
}

bool is_traced(Runtime runtime) { return traced[runtime]; }

bool is_configuring() { return init_status < 0; }

SIM_EXPORT Status rocprofiler_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch) {
  *major = setting("old_sdk") ? 0 : 1;
  *minor = setting("old_sdk") ? 6 : 0;
  *patch = 0;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_is_initialized(int* status) {
  *status = init_status;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_force_configure(Configure configure) {
  if (init_status) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  setenv("ROCPROFILER_REGISTER_FORCE_LOAD", "1", 1);
  initialise(configure);
  send_compiler_table();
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
    if (started[runtime]) propagate(runtime);
  return 0;
}

}  // namespace sim
