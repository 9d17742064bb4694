// The compiler's own register counts, from the metadata of an AMD code object.
#pragma once

#include <string_view>
#include <unordered_map>

#include "collector/store/records.h"

namespace rocnb {

// By the name of a kernel's descriptor, such as "scale.kd". The keys point into the image.
using CompiledKernels = std::unordered_map<std::string_view, CompiledRecord>;

// Empty for any other image, and cut short where the metadata is damaged.
CompiledKernels compiled_kernels(std::string_view image);

}  // namespace rocnb
