// Keeps the catalog in step with the code that the runtime loads, in and between sessions.
#pragma once

#include "rocm/sdk.h"

namespace rocnb::rocm {

void trace_code_objects(Handle context);

// Once any has loaded, the GPU runtime is certainly up.
bool any_code_object_loaded();

}  // namespace rocnb::rocm
