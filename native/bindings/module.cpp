// The one Python module. Anything that can wait on a runtime releases the GIL first.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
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

void bind_markers(py::module_& module) {
  using collector::with_regions;
  static std::atomic<uint64_t> ranges_started;
  module.def("mark", [](std::string_view name) { with_regions([&](auto& r) { r.mark(name); }); });
  module.def("push", [](std::string_view name) { with_regions([&](auto& r) { r.push(name); }); });
  module.def("pop", [] { with_regions([](auto& r) { r.pop(); }); });
  module.def("start_range", [](std::string_view name) {
    const uint64_t id = ++ranges_started;
    with_regions([&](auto& r) { r.start({&ranges_started, id}, name); });
    return id;
  });
  module.def("stop_range",
             [](uint64_t id) { with_regions([&](auto& r) { r.stop({&ranges_started, id}); }); });
  module.def("pause", [] { with_regions([](auto& r) { r.pause(); }); });
  module.def("resume", [] { with_regions([](auto& r) { r.resume(); }); });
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
