// rocprofiler-sdk, bound at run time.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>

#include "abi/rocprofiler.h"

namespace rocnb::rocm {

using namespace abi;

using Version = std::array<uint32_t, 3>;

struct Sdk {
#define ROCNB_DECLARE_FUNCTION(Result, name, arguments) Result(*name) arguments = nullptr;
  ROCNB_SDK_FUNCTIONS(ROCNB_DECLARE_FUNCTION)
  ROCNB_SDK_COUNTER_FUNCTIONS(ROCNB_DECLARE_FUNCTION)
#undef ROCNB_DECLARE_FUNCTION
  SetApiTable set_api_table = nullptr;
  bool has_counters = true;
  std::string path;
  Version version{};
};

// The first call that succeeds decides. Throws a sentence for the user if `path` is no usable SDK.
const Sdk& load_sdk(const std::string& path);
bool sdk_loaded();
// Only after load_sdk.
const Sdk& sdk();

// Throws a sentence that names the failed step.
void check(Status status, const char* step);
Handle create_context();
struct OtherContexts {
  bool any = false, any_active = false;
};
// Those of the other tools in this process.
OtherContexts other_contexts();
Status start_context(Handle context);
Status stop_context(Handle context);
void trace(Handle context, int32_t kind, TracingCallback callback, void* data = nullptr);

// Whether a payload, which starts with its own size, has all that we declare.
template <typename Payload>
bool has_size(const void* payload) {
  return *static_cast<const uint64_t*>(payload) >= sizeof(Payload);
}

// Puts a variable back as it was, whatever the SDK or `value` made of it meanwhile.
class TemporaryVariable {
 public:
  TemporaryVariable(const char* name, const char* value = nullptr);
  ~TemporaryVariable();
  TemporaryVariable(const TemporaryVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace rocnb::rocm
