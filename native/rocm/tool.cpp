#include "rocm/tool.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <vector>

#include "collector/collector.h"
#include "collector/libraries.h"
#include "rocm/code_objects.h"
#include "rocm/completions.h"
#include "rocm/markers.h"
#include "rocm/queue_gate.h"
#include "rocm/sdk.h"
#include "rocm/source.h"

namespace rocnb::rocm {
namespace {

// Later SDKs set this, and our children would then load the SDK for no one.
constexpr const char* kLibraryVariable = "ROCPROFILER_REGISTER_LIBRARY";

struct ApiTable {
  std::string name;
  uint64_t version, instance;
  std::vector<void*> tables;
};

// Guarded by the collector's lock, which also makes it safe across fork.
struct Tool {
  bool armed = false;
  Settings wanted;
  std::string problem;
  std::vector<ApiTable> held_back;
};

Tool& tool() {
  static Tool* const instance = new Tool;
  return *instance;
}

std::atomic<SdkSource*> source;
std::atomic<bool> saw_hsa_table;
// Under ROCP_TOOL_ATTACH the SDK gets its queues by a way that passes no gate.
std::atomic<bool> queues_come_from_attach;
std::atomic<pid_t> sdk_process;
std::atomic<void (*)()> finish_at_exit;

Tool snapshot() {
  const collector::Lock lock;
  return tool();
}

void fail(const std::string& problem) {
  collector::note(problem);
  const collector::Lock lock;
  tool().problem = problem;
}

// Registered after the SDK's own exit handler, so that it runs before that one.
void at_exit(int status, void*) {
  if (const auto finish = finish_at_exit.load()) finish();
  if (getpid() != sdk_process) {
    // In a forked child the SDK would wait for threads and queues that stayed with the parent.
    std::fflush(nullptr);
    _exit(status);
  }
  collector::stop();
  if (source) source.load()->retire();
}

int initialise_tool(void*, void*) {
  sdk_process = getpid();
  on_exit(at_exit, nullptr);
  try {
    source = new SdkSource(snapshot().wanted);
    collector::add_source(*source);
  } catch (const std::exception& problem) {
    fail(problem.what());
  }
  return 0;
}

int forward(ApiTable table) {
  const TemporaryVariable library(kLibraryVariable);
  return sdk().set_api_table(table.name.c_str(), table.version, table.instance, table.tables.data(),
                             table.tables.size());
}

// Later SDKs ask for every table again as they start, and abort if they get one twice.
void forward_held_back(const ApiTable* resent = nullptr) {
  std::vector<ApiTable> tables;
  {
    const collector::Lock lock;
    tables.swap(tool().held_back);
  }
  for (ApiTable& table : tables)
    if (!resent || table.name != resent->name || table.instance != resent->instance)
      forward(std::move(table));
}

int forward_hsa(const ApiTable& table) {
  auto& hsa = *static_cast<HsaApiTable*>(table.tables.front());
  if (!queues_come_from_attach) install_queue_gate(hsa);
  // With no sampling and no counters, SDK 1.3 and later would take a way that passes no gate,
  // and on which a graph can deadlock.
  constexpr const char* kInline = "ROCPROFILER_QUEUE_INTERPOSITION";
  const TemporaryVariable interception(kInline, std::getenv(kInline) ? nullptr : "0");
  const int status = forward(table);
  restore_register_for_others(hsa);
  saw_hsa_table = true;
  if (gate_is_installed()) find_completion_thread(*hsa.amd_ext_);
  if (source) {
    allow_bypass(source.load()->contexts());
    // Again, to come before the handlers that the runtime has registered since.
    on_exit(at_exit, nullptr);
  }
  return status;
}

}  // namespace

const Sdk& load_fitting_sdk() {
  const Settings wanted = snapshot().wanted;
  if (wanted.sdk_is_fixed) return load_sdk(wanted.sdk);
  for (const std::string& path : loaded_libraries("librocprofiler-sdk.so")) return load_sdk(path);
  for (const std::string& path : loaded_libraries("librocprofiler-register.so"))
    for (const char* name : {"librocprofiler-sdk.so.1", "librocprofiler-sdk.so"})
      if (const auto beside = std::filesystem::path(path).replace_filename(name);
          access(beside.c_str(), R_OK) == 0)
        return load_sdk(beside);
  return load_sdk(wanted.sdk);
}

void arm(const Settings& wanted) {
  {
    const collector::Lock lock;
    // A launched Python program may use rocnb too, but its launcher has chosen for it.
    if (tool().wanted.launched) return;
    tool().armed = true;
    tool().wanted = wanted;
  }
  // ROCm looks for this library's two entry points among the global symbols.
  Dl_info self;
  if (dladdr(reinterpret_cast<void*>(&snapshot), &self))
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL | RTLD_NODELETE);
}

bool initialised() { return source; }

bool locked_out() {
  int state = 0;
  sdk().is_initialized(&state);
  return state > 0 && !source;
}

bool gpu_runtime_started() { return saw_hsa_table || any_code_object_loaded(); }

void before_sdk_exit(void (*finish)()) { finish_at_exit = finish; }

}  // namespace rocnb::rocm

using namespace rocnb;
using namespace rocnb::rocm;

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t, const char* version, uint32_t, rocprofiler_client_id_t* client) {
  static rocprofiler_tool_configure_result_t result{sizeof result, initialise_tool, nullptr,
                                                    nullptr};
  static std::atomic<bool> configured;
  if (!snapshot().armed || configured.exchange(true)) return nullptr;
  try {
    // The version string lies in the SDK that is calling. No struct is touched before its
    // version has been checked.
    Dl_info caller;
    load_sdk(dladdr(version, &caller) ? caller.dli_fname : "");
  } catch (const std::exception& problem) {
    fail(problem.what());
    return nullptr;
  }
  client->name = "rocnb";
  return &result;
}

// rocprofiler-register calls this in place of the SDK's function of the same name. Left to
// itself, it would load the SDK globally, and abort the process if that failed.
extern "C" int rocprofiler_set_api_table(const char* name, uint64_t version, uint64_t instance,
                                         void** tables, uint64_t count) try {
  // A library's constructor can get here before those of preloaded ones have run. This runs them.
  if (!snapshot().armed) dlopen("librocnb_launch.so", RTLD_LAZY | RTLD_NOLOAD);
  if (collector::active()) listen_to_legacy_roctx(true);
  const ApiTable table{name, version, instance, std::vector<void*>(tables, tables + count)};
  if (table.name == "hip_compiler" && !source) {
    // Merely loading a HIP library sends this one. That must not fix the sampling settings.
    const collector::Lock lock;
    tool().held_back.push_back(table);
    return 0;
  }
  load_fitting_sdk();
  if (table.name == "rocattach") queues_come_from_attach = true;
  forward_held_back(&table);
  return table.name == "hsa" && count ? forward_hsa(table) : forward(table);
} catch (const std::exception& problem) {
  fail(problem.what());
  return 0;
}

void rocnb::rocm::initialise() {
  int state = 0;
  load_fitting_sdk().is_initialized(&state);
  if (state == 0) {
    // Forcing sets this, which would lock the collector out of our children.
    const TemporaryVariable forced("ROCPROFILER_REGISTER_FORCE_LOAD");
    const TemporaryVariable library(kLibraryVariable);
    sdk().force_configure(rocprofiler_configure);
  }
  forward_held_back();
  if (source) return;
  const std::string problem = snapshot().problem;
  throw std::runtime_error(!problem.empty()
                               ? problem
                               : "Another profiler (torch.profiler, Proton or JAX's) set up "
                                 "rocprofiler-sdk before rocnb was loaded, and that locks it.");
}
