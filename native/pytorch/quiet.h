// Most calls are of operators that launch nothing themselves. Reporting them would cost more than
// all the rest, so during a profile PyTorch is told not to, as it is for `aten::size`.
#pragma once

#include <string_view>

namespace rocnb::pytorch::quiet {

// Whether an operator of ATen's is one of them, by its name without the namespace.
bool computes_nothing(std::string_view name);

// Does nothing with a PyTorch whose flag for this is not found.
void begin(void* library);
// Views make autograd nodes, whose modules must be known. These two may be called on any thread.
void report_views();
void end();

}  // namespace rocnb::pytorch::quiet
