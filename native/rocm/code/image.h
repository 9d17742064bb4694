// A loaded code object's bytes, from where the runtime says that they are.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "collector/catalog.h"

namespace rocnb::rocm {

// From the file that `uri` names, or else by `from_memory`. Null if neither gives anything.
std::shared_ptr<const Image> copy_image(const std::string& uri,
                                        const std::function<std::string()>& from_memory);

}  // namespace rocnb::rocm
