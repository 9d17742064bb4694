#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "collector/settings.h"

namespace rocnb {

namespace py = pybind11;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_markers(py::module_& module);
void bind_host(py::module_& module);
void bind_cuda(py::module_& module);
void bind_rocm(py::module_& module);

}  // namespace rocnb
