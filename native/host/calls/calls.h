// The calling thread's side of --threads and --functions. It does nothing outside a session.
#pragma once

#include "host/calls/call_tree.h"
#include "host/calls/ticks.h"

namespace rocnb::host::calls {

extern Ticks ticks;

// A call that has ended, and began at this tick.
void add(const Callee& callee, int64_t began);
void enter(const Callee& callee, const void* key, bool counts = true, const void* lock = nullptr);
void leave(const void* key);
// Keeps the name of a thread that is about to end.
void note_thread_name();

}  // namespace rocnb::host::calls
