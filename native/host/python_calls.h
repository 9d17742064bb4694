// Counts the calls of the user's Python functions, with a profile function on every thread.
#pragma once

namespace rocnb::host::python_calls {

// These two need the GIL. `stop` says whether another profile function had replaced this one.
void start();
bool stop();

// For a launched program whose Python, if it has one, is yet to start.
void count_from_start();

}  // namespace rocnb::host::python_calls
