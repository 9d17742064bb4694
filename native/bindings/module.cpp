// The one Python module. Anything that can wait on a runtime releases the GIL first.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>

#include "bindings/bindings.h"
#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/libraries.h"

namespace rocnb {
namespace {

void bind_sessions(py::module_& module) {
  py::class_<Table>(module, "Table", py::buffer_protocol())
      .def_property_readonly("layout", &Table::layout)
      .def_buffer([](Table& table) {
        return py::buffer_info(reinterpret_cast<uint8_t*>(table.data()), table.size());
      });
  module.def(
      "start", [](const Settings::Text& text) { return collector::start(Settings::parse(text)); },
      WithoutGil());
  module.def("active", &collector::active);
  module.def("close", &collector::close, WithoutGil());
  module.def("pending", &collector::pending, WithoutGil());
  module.def("stop", &collector::stop, WithoutGil());
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.def("now_ns", &now_ns);
  module.def("loaded_libraries", &loaded_libraries);
  bind_sessions(module);
  bind_markers(module);
  bind_host(module);
  bind_rocm(module);
  bind_cuda(module);
}

}  // namespace rocnb
