// The runtime's one thread that reports completions.
#pragma once

#include <functional>

#include "abi/hsa.h"

namespace rocnb::rocm {

void find_completion_thread(const abi::AmdExtTable& table);

// Runs `task` on that thread, or here if there is none yet. It is not run if that thread is stuck.
void between_completions(const std::function<void()>& task);

}  // namespace rocnb::rocm
