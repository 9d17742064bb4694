#include "bindings/bindings.h"
#include "collector/collector.h"
#include "rocm/agents.h"
#include "rocm/queue_gate.h"
#include "rocm/tool.h"

namespace rocnb {

void bind_rocm(py::module_& module) {
  using rocm::SamplingOffer;
  py::class_<Gpu>(module, "Gpu")
      .def_property_readonly("number", [](const Gpu& gpu) { return gpu.record.gpu; })
      .def_readonly("name", &Gpu::name)
      .def_readonly("arch", &Gpu::arch)
      .def_readonly("sampling_method", &Gpu::sampling_method)
      .def_readonly("sampling_problem", &Gpu::sampling_problem)
      .def_property_readonly("sampling_interval",
                             [](const Gpu& gpu) { return gpu.record.sampling_interval; });
  py::class_<SamplingOffer>(module, "SamplingOffer")
      .def_readonly("method", &SamplingOffer::method)
      .def_readonly("min_interval", &SamplingOffer::min_interval)
      .def_readonly("max_interval", &SamplingOffer::max_interval)
      .def_readonly("power_of_two", &SamplingOffer::power_of_two);

  module.def("gpus", [] { return collector::Lock().catalog().gpus; }, WithoutGil());
  module.def(
      "rocm_arm", [](const Settings::Text& text) { rocm::arm(Settings::parse(text)); },
      WithoutGil());
  module.def(
      "rocm_load_sdk",
      [] {
        const rocm::Sdk& sdk = rocm::load_fitting_sdk();
        return std::pair(sdk.path, sdk.version);
      },
      WithoutGil());
  module.def(
      "rocm_sampling_offers",
      [] {
        rocm::load_fitting_sdk();
        std::vector<std::pair<Gpu, std::vector<SamplingOffer>>> offers;
        for (const rocm::Agent& agent : rocm::query_agents())
          if (agent.visible) offers.emplace_back(agent.gpu, rocm::query_sampling_offers(agent));
        return offers;
      },
      WithoutGil());
  module.def("rocm_initialise", &rocm::initialise, WithoutGil());
  module.def("rocm_initialised", &rocm::initialised);
  module.def("rocm_sdk_loaded", &rocm::sdk_loaded);
  module.def("rocm_locked_out", &rocm::locked_out);
  module.def("rocm_runtime_started", &rocm::gpu_runtime_started);
  module.def("rocm_launches_can_bypass", &rocm::launches_can_bypass);
}

}  // namespace rocnb
