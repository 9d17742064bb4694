// Kernel dispatches, copies and HIP calls. All come by callback, so no buffer can hold any back.
#pragma once

#include "rocm/counting/counting.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

void trace_dispatches(Handle context, Counting& counting);
void trace_copies(Handle context);
void trace_hip_calls(Handle context);

}  // namespace rocnb::rocm
