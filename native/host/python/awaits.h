// Where an asyncio task is suspended. Its frames are on no thread's stack then, so they are found
// from the task's outermost coroutine, which is noted while it runs.
#pragma once

#include <cstdint>
#include <vector>

#include "host/python/reader.h"

namespace rocnb::host::awaits {

// Forgets all tasks. Takes the collector's lock.
void reset();

// Both run under the collector's lock. A task that launches work comes before one that was sampled.
void note_launching(int64_t thread, uintptr_t coroutine);
void note_sampled(int64_t thread, uintptr_t coroutine);

// The frames of the thread's likeliest suspended task, outermost first. Takes the collector's lock.
std::vector<PythonFrame> suspended(PythonReader& reader, int64_t thread);

}  // namespace rocnb::host::awaits
