// Counts the calls of the user's Python functions, with a profile function on every thread.
#pragma once

#include <cstdint>

namespace rocnb::host::python_calls {

struct Outcome {
  int64_t events = 0;
  bool was_replaced = false;  // by another profile function, on some thread
};

// These two need the GIL.
void start();
Outcome stop();

// For a launched program whose Python, if it has one, is yet to start.
void count_from_start();

}  // namespace rocnb::host::python_calls
