// Marks, ranges and pauses, straight into the session.
#include <atomic>
#include <cstring>
#include <string_view>

#include "bindings/bindings.h"
#include "collector/collector.h"

namespace rocnb {
namespace {

constexpr const char* kToken = "rocnb.range";

// A context's variables are a tree that never changes, and only the thread that has entered the
// context can give it another. So that thread may read it with no GIL, as long as it writes
// nothing.
int find_token(PyObject* object, void* token) {
  if (PyCapsule_CheckExact(object) && PyCapsule_GetName(object) == kToken) {
    *static_cast<void**>(token) = PyCapsule_GetPointer(object, kToken);
    return 1;
  }
  const PyTypeObject* type = Py_TYPE(object);
  return std::strncmp(type->tp_name, "hamt", 4) ? 0 : type->tp_traverse(object, find_token, token);
}

uint64_t current_token() {
  const PyThreadState* state = Py_IsInitialized() ? PyGILState_GetThisThreadState() : nullptr;
  void* token = nullptr;
  if (PyObject* context = state ? state->context : nullptr)
    Py_TYPE(context)->tp_traverse(context, find_token, &token);
  return reinterpret_cast<uintptr_t>(token);
}

std::atomic<uint64_t> ranges_started;

}  // namespace

void bind_markers(py::module_& module) {
  using collector::with_regions;
  set_token_finder(current_token);
  module.def("mark", [](std::string_view name) { with_regions([&](auto& r) { r.mark(name); }); });
  module.def("push", [](std::string_view name) { with_regions([&](auto& r) { r.push(name); }); });
  module.def("pop", [] { with_regions([](auto& r) { r.pop(); }); });
  module.def("start_range", [](std::string_view name) {
    const uint64_t id = ++ranges_started;
    with_regions([&](auto& r) { r.start({&ranges_started, id}, name); });
    return id;
  });
  module.def("start_task_range", [](std::string_view name, bool nests) {
    uint64_t id = ++ranges_started, token = 0;
    with_regions([&](auto& r) { token = r.start_in_task({&ranges_started, id}, name, nests); });
    const py::object held =
        token ? py::object(py::capsule(reinterpret_cast<void*>(token), kToken)) : py::none();
    return py::make_tuple(id, held);
  });
  module.def("stop_range",
             [](uint64_t id) { with_regions([&](auto& r) { r.stop({&ranges_started, id}); }); });
  module.def("pause", [] { with_regions([](auto& r) { r.pause(); }); });
  module.def("resume", [] { with_regions([](auto& r) { r.resume(); }); });
}

}  // namespace rocnb
