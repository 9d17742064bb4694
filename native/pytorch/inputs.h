// An operator's inputs: copied as words when it starts, and made text only if they are new.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pytorch/abi.h"

namespace rocnb::pytorch {

using Words = std::vector<int64_t>;

// Only in a start callback. True if the operator has tensors, and they are all on the CPU.
bool append_inputs(const Layout& layout, const void* record, Words& words);

// As rocnb/pytorch/arguments.py reads them.
struct InputText {
  std::string shapes, arguments;
};
InputText describe_inputs(const int64_t* first, const int64_t* last);

}  // namespace rocnb::pytorch
