// A sampled call stack.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/store/layout.h"

namespace rocnb::host {

struct Frame {
  std::string function, file;
  int32_t line = kUnknown;
  int64_t offset = kUnknown;
};

// What a thread is fetching the next item from. A later one says more.
enum class Input { kNone, kIterator, kLoader, kLoaderAlone, kLoaderWorkers };

struct Stack {
  std::vector<Frame> frames;  // outermost first; none for a thread of the profiler or the notebook
  int innermost_own = kUnknown;  // the frame that is the user's line
  bool compiling = false;
  Input input = Input::kNone;
  const char* state = nullptr;  // of a Python thread, as the table `host_samples` names it
  int32_t node = kUnknown;      // its row of `stack_nodes`, once it has one
};

}  // namespace rocnb::host
