// Packages that were installed outside site-packages, as by `pip install --target`.
#pragma once

#include <string_view>

namespace rocnb::host {

// The start of this path that names its package's top folder, or its one module. Empty unless an
// installer's RECORD beside that lists it. An editable install's RECORD lists none of the project's
// files, and an egg-info has no RECORD, so those stay the user's.
std::string_view installed_package(std::string_view file);

}  // namespace rocnb::host
