#include <pthread.h>

#include "bindings/bindings.h"
#include "host/calls/call_tree.h"
#include "host/calls/function_trace.h"
#include "host/calls/pthread_hooks.h"
#include "host/python/calls.h"
#include "host/python/installed.h"
#include "host/python/roles.h"

namespace rocnb {
namespace {

// Through the hooks, which count only while a session with --threads is running.
void lock_and_unlock(int times) {
  using Function = int (*)(pthread_mutex_t*);
  const auto lock = reinterpret_cast<Function>(host::pthread_hook("pthread_mutex_lock"));
  const auto unlock = reinterpret_cast<Function>(host::pthread_hook("pthread_mutex_unlock"));
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  while (times-- > 0) lock(&mutex), unlock(&mutex);
}

}  // namespace

void bind_host(py::module_& module) {
  const py::object own_file = py::module_::import("rocnb").attr("__file__");
  const auto path = py::module_::import("os").attr("fsencode")(own_file).cast<std::string>();
  host::set_package_folder(path.substr(0, path.rfind('/') + 1));
  module.def("start_counting_python_calls", &host::python_calls::start);
  module.def("stop_counting_python_calls", &host::python_calls::stop);
  module.def(
      "fold_function_trace",
      [](const std::string& path, host::Span within, int64_t end_ns,
         const std::vector<host::Span>& pauses) {
        auto folded = host::fold_function_trace(path, within, end_ns, pauses);
        return std::tuple(std::move(folded.nodes), folded.complete,
                          folded.is_flattened ? host::kFlattenedNote : "");
      },
      WithoutGil());
  module.def("installed_package",
             [](std::string_view file) { return py::bytes(host::installed_package(file)); });
  module.def("lock_and_unlock", &lock_and_unlock);
}

}  // namespace rocnb
