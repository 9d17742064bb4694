// Gives each launch and runtime call its Python line and its PyTorch operator.
#pragma once

#include <cstdint>

namespace rocnb::host {

// Whether a thread has called the GPU's runtime in this session. Needs the collector's lock.
bool uses_gpu(int64_t thread);

}  // namespace rocnb::host
