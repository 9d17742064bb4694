#include "rocm/sdk.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <memory>

#include "collector/collector.h"

namespace rocnb::rocm {
namespace {

std::atomic<const Sdk*> bound_sdk;
// Ours, as bits that count from the first.
std::atomic<Handle> first_context;
std::atomic<uint64_t> own_contexts;

void* open_quietly(const std::string& path) {
  // The SDK logs routine events as errors, and exports its logging settings to our children.
  const bool quiet = !std::getenv("ROCPROFILER_LOG_LEVEL");
  const TemporaryVariable variables[] = {{"ROCPROFILER_LOG_LEVEL", quiet ? "fatal" : nullptr},
                                         {"GLOG_minloglevel", quiet ? "3" : nullptr},
                                         {"GLOG_logtostderr"},
                                         {"GLOG_alsologtostderr"},
                                         {"GLOG_stderrthreshold"},
                                         {"GLOG_v"}};
  // Loaded globally, its LLVM would clash with Triton's.
  return dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

}  // namespace

const Sdk& load_sdk(const std::string& path) {
  if (bound_sdk) return *bound_sdk;
  auto found = std::make_unique<Sdk>();
  found->path = path;
  void* library = found->path.empty() ? nullptr : open_quietly(found->path);
  if (!library)
    throw std::runtime_error("rocprofiler-sdk does not load (" +
                             std::string(found->path.empty() ? "none was found" : dlerror()) +
                             "). Install ROCm 7.0 or later, or point ROCM_PATH at it.");
  auto& [major, minor, patch] = found->version;
  if (auto get = reinterpret_cast<GetVersion>(dlsym(library, "rocprofiler_get_version")))
    get(&major, &minor, &patch);
  if (major != 1)
    throw std::runtime_error(found->path + " is rocprofiler-sdk " + std::to_string(major) + "." +
                             std::to_string(minor) + "." + std::to_string(patch) +
                             ", and rocnb needs 1.x. Use ROCm 7.0 or later.");
  const auto bind = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, name));
    if (!function)
      throw std::runtime_error(found->path + " lacks " + name + ". Use ROCm 7.0 or later.");
  };
#define ROCNB_BIND_FUNCTION(Result, name, arguments) bind(found->name, "rocprofiler_" #name);
  ROCNB_SDK_FUNCTIONS(ROCNB_BIND_FUNCTION)
  try {
    ROCNB_SDK_COUNTER_FUNCTIONS(ROCNB_BIND_FUNCTION)
  } catch (const std::runtime_error&) {
    found->has_counters = false;
  }
#undef ROCNB_BIND_FUNCTION
  bind(found->set_api_table, "rocprofiler_set_api_table");
  const Sdk* none = nullptr;
  if (bound_sdk.compare_exchange_strong(none, found.get())) (void)found.release();
  return *bound_sdk;
}

bool sdk_loaded() { return bound_sdk; }

const Sdk& sdk() { return *bound_sdk; }

void check(Status status, const char* step) {
  if (status == ROCPROFILER_STATUS_SUCCESS) return;
  const char* reason = sdk().get_status_string(status);
  throw std::runtime_error(std::string("rocprofiler-sdk could not ") + step + ": " +
                           (reason ? reason : "status " + std::to_string(status)) + ".");
}

Handle create_context() {
  Handle context = 0;
  check(sdk().create_context(&context), "create a context");
  if (!own_contexts) first_context = context;
  if (context - first_context < 64) own_contexts |= uint64_t{1} << (context - first_context);
  return context;
}

// The SDK has no list of contexts, but it numbers them in sequence.
OtherContexts other_contexts() {
  OtherContexts others;
  int initialised = 0, active;
  sdk().is_initialized(&initialised);
  if (!own_contexts) return {initialised != 0, initialised != 0};
  const auto exists = [&](Handle context) {
    if (const Handle bit = context - first_context; bit < 64 && own_contexts >> bit & 1)
      return true;
    if (sdk().context_is_active(context, &active) != ROCPROFILER_STATUS_SUCCESS) return false;
    others = {true, others.any_active || active};
    return true;
  };
  for (Handle context = first_context - 1; exists(context);) --context;
  for (Handle context = first_context; exists(context);) ++context;
  return others;
}

// The SDK holds a lock in these two, and a forked child stops its contexts.
Status start_context(Handle context) {
  const auto whole = collector::hold_off_fork();
  return sdk().start_context(context);
}

Status stop_context(Handle context) {
  const auto whole = collector::hold_off_fork();
  return sdk().stop_context(context);
}

void trace(Handle context, int32_t kind, TracingCallback callback, void* data) {
  check(sdk().configure_callback_tracing_service(context, kind, nullptr, 0, callback, data),
        "set up tracing");
}

TemporaryVariable::TemporaryVariable(const char* name, const char* value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  if (value) setenv(name, value, 1);
}

TemporaryVariable::~TemporaryVariable() {
  const char* now = std::getenv(name_);
  if (!before_ && now) unsetenv(name_);
  if (before_ && (!now || *before_ != now)) setenv(name_, before_->c_str(), 1);
}

}  // namespace rocnb::rocm
