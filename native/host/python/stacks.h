// Another thread's Python stack, without the frames of rocnb and of the notebook.
#pragma once

#include <optional>

#include "host/python/reader.h"
#include "host/stacks/stack.h"

namespace rocnb::host {

// Nothing if the thread kept changing its stack under the reader.
std::optional<Stack> python_stack(PythonReader& reader, const PythonThread& thread);

}  // namespace rocnb::host
