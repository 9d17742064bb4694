// The ways in which a program runs under the collector. A forked child calls them again.
#pragma once

#include <string_view>

#include "collector/settings.h"

namespace rocnb::launch {

// From now until exit, into a file of its own in the folder that `settings` names.
void record_to_folder(const Settings& settings);

// Records whenever this process's own user connects, until that connection ends.
void accept_attachers();

// For a notebook's child. False if the notebook has ended, or is on another host.
bool find_parent(const Settings& settings);
// Records whenever the notebook does.
void follow_parent();
// Follows it no more, so that this process can make profiles of its own.
void leave_parent();

// Both name a program that cannot be followed. They allocate nothing, as a child of vfork needs.
void tell_launcher(const Settings& settings, std::string_view line);
void tell_parent(std::string_view line);

}  // namespace rocnb::launch
