// A sampled call stack.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/layout.h"

namespace rocnb::host {

struct Frame {
  std::string function, file;
  int32_t line = kUnknown;
  int64_t offset = kUnknown;
};

struct Stack {
  std::vector<Frame> frames;  // outermost first; none for a thread of the profiler or the notebook
  int innermost_own = kUnknown;  // the frame that is the user's line
  bool compiling = false;
  int32_t node = kUnknown;  // its row of `stack_nodes`, once it has one
};

}  // namespace rocnb::host
