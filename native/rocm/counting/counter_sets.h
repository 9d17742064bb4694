// Counters between their names and the SDK's ids.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/settings.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

// Adds `counter_definitions` to the SDK's own, which it reads as the service is set up. False if
// there is to be no counting in this process.
bool define_counters(const Settings& wanted);

// Each set is names with spaces between. One that the hardware cannot read at once gives several
// configurations, and a counter that this GPU lacks is left out with a note.
std::vector<Handle> counter_configs(Handle agent, const std::vector<std::string>& sets);

// A counter has a record for each instance of its hardware block.
std::map<std::string, double> sum_by_counter(const rocprofiler_counter_record_t* records,
                                             size_t count);

}  // namespace rocnb::rocm
