// The two ways in which a program runs under the collector. A forked child calls them again.
#pragma once

#include "collector/settings.h"

namespace rocnb::launch {

// From now until exit, into a file of its own in the folder that `settings` names.
void record_to_folder(const Settings& settings);

// Records whenever this process's own user connects, until that connection ends.
void accept_attachers();

}  // namespace rocnb::launch
