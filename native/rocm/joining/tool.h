// rocnb as a rocprofiler-sdk tool: when it joins, and what state that leaves it in.
#pragma once

#include <string>
#include <vector>

#include "collector/settings.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

// Makes the tool answer when ROCm looks for one, unless `wanted` says `untraced`. The SDK starts
// with the first GPU call, so that profilers which are imported before then can still join it.
// Until then this can be called again, to ask for other services.
void arm(const Settings& wanted);

// Joins an SDK that has started without us, if it allows that.
void join_running_sdk();

// Adds the counter service to an SDK that has started, if it allows that.
void declare_counters_late();

// Offers the SDK each tool that was loaded after we started it. Gives the paths of those that it
// turned away, each once.
std::vector<std::string> admit_late_tools();

// Unless `sdk_is_fixed`, an SDK that is loaded, or beside the loaded runtime, comes before `sdk`:
// PyTorch's wheels bring their own ROCm. Loading the SDK does not start it.
const Sdk& load_fitting_sdk();

struct ToolState {
  bool joined, locked_out, started_sdk, sdk_sampler, counters;
  std::string problem;  // why joining failed, as a sentence for the user
};

ToolState tool_state();
bool gpu_runtime_started();

// `finish` runs at exit, while the SDK still works.
void before_sdk_exit(void (*finish)());

// The tool's rocprofiler_configure.
rocprofiler_tool_configure_result_t* configure_tool(uint32_t, const char* version, uint32_t,
                                                    rocprofiler_client_id_t* client);

}  // namespace rocnb::rocm
