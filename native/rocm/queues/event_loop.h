// ROCr's one thread that runs the handlers of signals, and so reports completions.
#pragma once

#include <functional>

namespace rocnb::rocm {

// Runs `task` on that thread, or here if there is none yet. It is not run if that thread is stuck.
void between_completions(const std::function<void()>& task);

// An intercept queue makes that thread spin for good, on runtimes from before mid-2026.
//
// The thread keeps each event's age by its place in the list of handlers, but drops adjacent
// duplicates before it sleeps. Every queue adds two handlers of one shared event, and an intercept
// queue adds its doorbell's after them. So the doorbell is waited for under another place's age,
// and the wait returns at once. With no tool, nothing comes after the duplicates.
//
// We keep it so. Idle handlers hold places at the head of the list, and when one of them leaves,
// ROCr moves the last handler into its place.

// Call before the first queue is made.
void reserve_event_places();

// `create` says whether it made an intercept queue.
void create_without_spin(const std::function<bool()>& create);

// Whether there were more queues than places.
bool event_loop_may_spin();

}  // namespace rocnb::rocm
