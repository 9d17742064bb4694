// What the library that is preloaded into a program needs to know of the collector.
#pragma once

namespace rocnb::collector {

// `hook` runs as a GPU runtime starts, before it reports anything. It may start a session.
void on_runtime_start(void (*hook)());
void runtime_starts();

// Whether this thread holds the collector's lock. A signal handler may ask.
bool is_locked_here();

}  // namespace rocnb::collector
