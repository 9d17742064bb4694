#include "rocm/joining/tool.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <set>

#include "collector/collector.h"
#include "collector/hooks.h"
#include "collector/libraries.h"
#include "rocm/code/code_objects.h"
#include "rocm/joining/discovery.h"
#include "rocm/joining/other_tools.h"
#include "rocm/queues/bypass.h"
#include "rocm/queues/gate.h"
#include "rocm/releases.h"
#include "rocm/source.h"
#include "rocm/tracing/markers.h"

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
  std::set<Configure> admitted;  // other tools
};

Tool& tool() {
  static Tool* const instance = new Tool;
  return *instance;
}

std::atomic<SdkSource*> source;
std::atomic<bool> started_sdk, joined_late;
std::atomic<pid_t> sdk_process;
std::atomic<void (*)()> finish_at_exit;
// The SDK reads its choice of queues from here as ROCr starts. It is set for that moment alone.
auto& queue_choice = *new std::optional<TemporaryVariable>;

Tool snapshot() {
  const collector::Lock lock;
  return tool();
}

void fail(const std::string& problem) {
  collector::note(problem);
  const collector::Lock lock;
  tool().problem = problem;
}

// Zero before it starts, negative while it does, and positive afterwards.
int sdk_status() {
  int status = 0;
  sdk().is_initialized(&status);
  return status;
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

// The user's own choice stands, and so does that of a tool which came before us.
void choose_queues() {
  constexpr const char* kInline = "ROCPROFILER_QUEUE_INTERPOSITION";
  const bool locked_out = !source && sdk_status() > 0;
  if (sdk().version < Version{1, 3, 0} || joined_late || locked_out ||
      (!queue_choice && std::getenv(kInline)))
    return;
  queue_choice.reset();
  if (prefers_intercept_queues()) queue_choice.emplace(kInline, "0");
}

// The SDK calls this once it has put its own entries into a table, whoever gave it that table.
void on_table(int32_t type, uint64_t, uint64_t, void** tables, uint64_t count, void*) try {
  if (type != ROCPROFILER_HSA_TABLE) {
    if (!started_rocr()) choose_queues();  // HIP starts it next
    return;
  }
  queue_choice.reset();
  // Again, to come before the handlers that the runtime has registered since.
  on_exit(at_exit, nullptr);
  auto* hsa = count ? static_cast<HsaApiTable*>(tables[0]) : nullptr;
  if (hsa && is_known(*hsa) && started_rocr()) install_gate(*hsa, plain_register_function(*hsa));
} catch (const std::exception& problem) {
  fail(problem.what());
}

int initialise_tool(void*, void*) try {
  sdk_process = getpid();
  on_exit(at_exit, nullptr);
  collector::runtime_starts();
  source = new SdkSource(snapshot().wanted);
  sdk().at_intercept_table_registration(
      on_table, ROCPROFILER_HSA_TABLE | ROCPROFILER_HIP_RUNTIME_TABLE, nullptr);
  collector::add_source(*source);
  return 0;
} catch (const std::exception& problem) {
  fail(problem.what());
  return 0;
}

int initialise_counters(void*, void*) try {
  source.load()->counting().declare(snapshot().wanted);
  return 0;
} catch (const std::exception& problem) {
  fail(problem.what());
  return 0;
}

rocprofiler_tool_configure_result_t* configure_counters(uint32_t, const char*, uint32_t,
                                                        rocprofiler_client_id_t* client) {
  static rocprofiler_tool_configure_result_t result{sizeof result, initialise_counters, nullptr,
                                                    nullptr};
  client->name = "rocnb counters";
  return &result;
}

// Runs a call that starts the SDK if nothing has yet.
template <typename Call>
int with_named_tools(Call call) {
  const TemporaryVariable library(kLibraryVariable);
  std::optional<NamedTools> tools;
  if (sdk_status() == 0) {
    started_sdk = true;
    tools.emplace();
  }
  return call();
}

bool force(Configure configure) {
  // Forcing sets this, which would lock the collector out of our children.
  const TemporaryVariable forced("ROCPROFILER_REGISTER_FORCE_LOAD");
  return with_named_tools([&] { return sdk().force_configure(configure); }) ==
         ROCPROFILER_STATUS_SUCCESS;
}

int forward(ApiTable table) {
  return with_named_tools([&] {
    return sdk().set_api_table(table.name.c_str(), table.version, table.instance,
                               table.tables.data(), table.tables.size());
  });
}

// Later SDKs ask for every table again as a tool joins, and abort if they get one twice.
void forward_held_back(const ApiTable& sent) {
  std::vector<ApiTable> tables;
  {
    const collector::Lock lock;
    tables.swap(tool().held_back);
  }
  for (ApiTable& table : tables)
    if (table.name != sent.name || table.instance != sent.instance) forward(std::move(table));
}

int forward_hsa(const ApiTable& table) {
  auto& hsa = *static_cast<HsaApiTable*>(table.tables.front());
  std::optional<BypassInstaller> bypass;
  if (is_known(hsa)) bypass.emplace(hsa);
  choose_queues();
  const int status = forward(table);
  queue_choice.reset();
  return status;
}

}  // namespace

const Sdk& load_fitting_sdk() {
  if (sdk_loaded()) return sdk();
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
    tool().armed = !wanted.untraced;
    tool().wanted = wanted;
  }
  // A launched program has both entry points from its preloaded libraries.
  if (!wanted.launched && !wanted.untraced) become_visible();
}

void join_running_sdk() {
  load_fitting_sdk();
  if (source) return;
  const bool running = sdk_status() != 0;
  // An SDK that is global would start without a word to us, and read every library for our sake.
  if (!running && !(sdk_is_global() && other_tools().empty())) return;
  joined_late = running && started_rocr();
  force(configure_tool);
}

void declare_counters_late() {
  if (source && !source.load()->counting().is_declared()) force(configure_counters);
}

std::vector<std::string> admit_late_tools() {
  std::vector<std::string> refused;
  if (!source) return refused;
  for (const auto& [path, configure] : other_tools()) {
    if (const collector::Lock lock; !tool().admitted.insert(configure).second) continue;
    // An SDK that takes late tools ignores one that has already joined by itself.
    if (!force(configure)) refused.push_back(path);
  }
  return refused;
}

ToolState tool_state() {
  SdkSource* const joined = source;
  return {joined != nullptr,
          !joined && sdk_loaded() && sdk_status() > 0,
          started_sdk,
          joined && joined->has_sdk_sampler(),
          joined && joined->counting().is_declared(),
          snapshot().problem};
}

bool gpu_runtime_started() { return any_code_object_loaded() || started_rocr(); }

void before_sdk_exit(void (*finish)()) { finish_at_exit = finish; }

rocprofiler_tool_configure_result_t* configure_tool(uint32_t, const char* version, uint32_t,
                                                    rocprofiler_client_id_t* client) try {
  static rocprofiler_tool_configure_result_t result{sizeof result, initialise_tool, nullptr,
                                                    nullptr};
  static std::atomic<bool> configured;
  // A library's constructor can get here before those of preloaded ones have run. This runs them.
  if (!snapshot().armed) dlopen("librocnb_launch.so", RTLD_LAZY | RTLD_NOLOAD);
  if (!snapshot().armed || configured.exchange(true)) return nullptr;
  // The version string lies in the SDK that is calling. No struct is touched before its version
  // has been checked.
  Dl_info caller;
  load_sdk(dladdr(version, &caller) ? caller.dli_fname : "");
  const auto others = other_tools();
  const collector::Lock lock;
  for (const auto& [path, configure] : others) tool().admitted.insert(configure);
  client->name = "rocnb";
  return &result;
} catch (const std::exception& problem) {
  fail(problem.what());
  return nullptr;
}

}  // namespace rocnb::rocm

// rocprofiler-register calls this in place of the SDK's function of the same name. Left to
// itself, it would load the SDK globally, and abort the process if that failed.
extern "C" int rocprofiler_set_api_table(const char* name, uint64_t version, uint64_t instance,
                                         void** tables, uint64_t count) try {
  using namespace rocnb;
  using namespace rocnb::rocm;
  if (!snapshot().armed) dlopen("librocnb_launch.so", RTLD_LAZY | RTLD_NOLOAD);
  if (collector::active()) listen_to_legacy_roctx(true);
  const ApiTable table{name, version, instance, std::vector<void*>(tables, tables + count)};
  if (table.name == "hip_compiler" && !source) {
    // Merely loading a HIP library sends this one. That must not start the SDK.
    const collector::Lock lock;
    tool().held_back.push_back(table);
    return 0;
  }
  load_fitting_sdk();
  forward_held_back(table);
  return table.name == "hsa" && count ? forward_hsa(table) : forward(table);
} catch (const std::exception& problem) {
  rocnb::rocm::fail(problem.what());
  return 0;
}
