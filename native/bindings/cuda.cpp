#include "bindings/bindings.h"
#include "cuda/gpus.h"
#include "cuda/source.h"

namespace rocnb {

void bind_cuda(py::module_& module) {
  module.def(
      "cuda_load",
      [](const std::vector<std::string>& cupti_candidates) {
        const cuda::Libraries& found = cuda::load(cupti_candidates);
        return std::tuple(found.cupti_path, found.cupti_version, found.driver_version);
      },
      WithoutGil());
  module.def("cuda_loaded", &cuda::loaded);
  module.def("cuda_listen_to_nvtx", &cuda::listen_to_nvtx);
  module.def("cuda_problem", &cuda::problem);
  // These need cuda_load first.
  module.def("cuda_gpus", &cuda::query_gpus, WithoutGil());
  module.def("cuda_synchronise", [] { cuda::synchronise(cuda::primary_contexts()); }, WithoutGil());
  module.def("cuda_check_free", &cuda::check_free, WithoutGil());
  module.def("cuda_source_line", &cuda::source_line);
}

}  // namespace rocnb
