// The PyTorch operators that a thread is in, through PyTorch's own RecordFunction callbacks.
#pragma once

#include <string>

#include "collector/session/session.h"
#include "host/modules.h"

namespace rocnb::pytorch {

// Starts to follow this libtorch_cpu. Gives a sentence for the user on what it cannot follow.
std::string follow(const host::Module& torch, bool allocations);
void stop_following();
// In a forked child, whose operators no session wants.
void ignore_operators();

// Fills in the operator, its call and the module. Needs the collector's lock.
void add_origin(Session& session, Origin& origin);
// Which backward pass this thread is working for, or -1.
int backward_pass();

}  // namespace rocnb::pytorch
