// Counters between their names and the SDK's ids.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/settings.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

// Each of `counter_sets` is names with spaces between. One that the hardware cannot read at once
// gives several configurations. A name that neither the SDK nor `counter_definitions` has is left
// out with a note.
std::vector<Handle> counter_configs(Handle agent, const Settings& settings);

// A counter has a record for each instance of its hardware block.
std::map<std::string, double> sum_by_counter(const rocprofiler_counter_record_t* records,
                                             size_t count);

}  // namespace rocnb::rocm
