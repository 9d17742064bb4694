// What an exec needs to know of this process.
#pragma once

#include <string_view>

#include "collector/settings.h"

namespace rocnb::launch {

// Null if this process is not followed.
const Settings* program_settings();

// Both of rocnb's, each after a colon.
const char* own_libraries();

// Starts to record, as at the start of the program.
void begin_process();

// Names a program that cannot be followed, to whoever is recording. It allocates nothing.
void report_unfollowed(std::string_view line);

}  // namespace rocnb::launch
