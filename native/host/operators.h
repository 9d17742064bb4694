// The PyTorch operator that a thread is in, through PyTorch's own RecordFunction callbacks.
#pragma once

#include <string>
#include <string_view>

#include "host/modules.h"

namespace rocnb::host::operators {

// Starts to follow the operators of this libtorch_cpu. Gives a sentence for the user if it cannot.
std::string follow(const Module& torch);
void stop_following();

// The innermost one, or empty.
std::string_view current();
// Which backward pass this thread is working for, or -1.
int backward_pass();

}  // namespace rocnb::host::operators
