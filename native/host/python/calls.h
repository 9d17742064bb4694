// Counts the calls of the user's Python functions, with a profile function on every thread.
#pragma once

#include <cstdint>

namespace rocnb::host::python_calls {

// These two need the GIL.
void start();
int64_t stop();  // gives the number of events

// For a launched program whose Python, if it has one, is yet to start.
void count_from_start();

}  // namespace rocnb::host::python_calls
