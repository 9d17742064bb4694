// ROCTx calls, from the SDK's library and from the older one that PyTorch links.
#pragma once

#include "rocm/sdk.h"

namespace rocnb::rocm {

void trace_markers(Handle context);

// The older library has one slot for a listener, so we hold it only during a session.
// Does nothing unless that library is loaded.
void listen_to_legacy_roctx(bool listen);

}  // namespace rocnb::rocm
