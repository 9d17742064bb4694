// Redirects the calls that loaded modules make to other libraries, by way of their import tables.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "host/modules.h"

namespace rocnb::host {

// Gives the address for one slot, or the `current` one to leave it. It must take no lock.
using Redirect = std::function<uintptr_t(const Module&, std::string_view function, uintptr_t slot,
                                         uintptr_t current)>;

// Gives the `modules_version` that it saw.
uint64_t redirect_imports(const Redirect& redirect);

}  // namespace rocnb::host
