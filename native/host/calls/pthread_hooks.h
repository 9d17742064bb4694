// Stand-ins for the pthread functions, which count and time each call.
#pragma once

#include <cstdint>
#include <string_view>

namespace rocnb::host {

// The stand-in for this function, or 0.
uintptr_t pthread_hook(std::string_view function);
bool is_pthread_hook(uintptr_t function);

}  // namespace rocnb::host
