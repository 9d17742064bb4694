// rocnb as a rocprofiler-sdk tool: how it is found, and what state that left it in.
#pragma once

#include "collector/settings.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

// Makes the tool answer when ROCm looks for one. Until the SDK initialises, which the first GPU
// call or initialise() causes, it can be called again with other settings: `sdk` (a path),
// `pc_sampling`, `pc_sampling_method` and `pc_sampling_interval`.
void arm(const Settings& wanted);

// Unless `sdk_is_fixed`, an SDK that is loaded, or beside the loaded runtime, comes before `sdk`:
// PyTorch's wheels bring their own ROCm. Loading the SDK does not initialise it.
const Sdk& load_fitting_sdk();

// Throws a sentence for the user if the tool could not join the SDK.
void initialise();

bool initialised();
// Whether the SDK initialised without us. Only after it is loaded.
bool locked_out();
bool gpu_runtime_started();

// `finish` runs at exit, while the SDK still works.
void before_sdk_exit(void (*finish)());

}  // namespace rocnb::rocm
