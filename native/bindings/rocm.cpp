#include "bindings/bindings.h"
#include "collector/collector.h"
#include "rocm/agents.h"
#include "rocm/joining/other_tools.h"
#include "rocm/joining/tool.h"
#include "rocm/queues/bypass.h"
#include "rocm/queues/event_loop.h"
#include "rocm/queues/gate.h"
#include "rocm/releases.h"
#include "rocm/sampling/rocr_sampler.h"
#include "rocm/source.h"

namespace rocnb {
namespace {

using namespace rocm;

void bind_types(py::module_& module) {
  py::class_<Gpu>(module, "Gpu")
      .def_property_readonly("number", [](const Gpu& gpu) { return gpu.record.gpu; })
      .def_readonly("name", &Gpu::name)
      .def_readonly("arch", &Gpu::arch)
      .def_readonly("bus_address", &Gpu::bus_address)
      .def_readonly("sampling_method", &Gpu::sampling_method)
      .def_readonly("sampling_problem", &Gpu::sampling_problem)
      .def_property_readonly("sampling_interval",
                             [](const Gpu& gpu) { return gpu.record.sampling_interval; });
  py::class_<SamplingOffer>(module, "SamplingOffer")
      .def_readonly("method", &SamplingOffer::method)
      .def_readonly("min_interval", &SamplingOffer::min_interval)
      .def_readonly("max_interval", &SamplingOffer::max_interval)
      .def_readonly("power_of_two", &SamplingOffer::power_of_two)
      .def_property_readonly("is_taken", &SamplingOffer::is_taken);
  py::class_<ToolState>(module, "ToolState")
      .def_readonly("joined", &ToolState::joined)
      .def_readonly("locked_out", &ToolState::locked_out)
      .def_readonly("started_sdk", &ToolState::started_sdk)
      .def_readonly("sdk_sampler", &ToolState::sdk_sampler)
      .def_readonly("counters", &ToolState::counters)
      .def_readonly("problem", &ToolState::problem);
}

void bind_joining(py::module_& module) {
  module.def(
      "rocm_arm", [](const Settings::Text& text) { arm(Settings::parse(text)); }, WithoutGil());
  module.def("rocm_join_running_sdk", &join_running_sdk, WithoutGil());
  module.def("rocm_declare_counters_late", &declare_counters_late, WithoutGil());
  module.def("rocm_admit_late_tools", &admit_late_tools, WithoutGil());
  module.def("rocm_add_untraced_source", &add_untraced_source, WithoutGil());
  module.def("rocm_state", &tool_state, WithoutGil());
  module.def("rocm_sdk_loaded", &sdk_loaded);
  module.def("rocm_runtime_started", &gpu_runtime_started, WithoutGil());
  module.def("libraries_loaded_so_far", &libraries_loaded_so_far);
  module.def("rocm_other_tools", [] {
    std::vector<std::string> paths;
    for (const auto& [path, configure] : other_tools()) paths.push_back(path);
    return paths;
  });
  module.def(
      "rocm_load_sdk",
      [] {
        const Sdk& sdk = load_fitting_sdk();
        return std::pair(sdk.path, sdk.version);
      },
      WithoutGil());
}

// These need the SDK to be loaded.
void bind_abilities(py::module_& module) {
  module.def("rocm_visible_gpus", &visible_gpus, WithoutGil());
  module.def("rocm_list_gpus", &list_gpus, WithoutGil());
  module.def("rocm_sampling_offers", &query_sampling_offers, WithoutGil());
  module.def("rocm_can_sample_late", &can_sample_late);
  module.def("rocm_sampling_can_hang", &sampling_can_hang, WithoutGil());
  module.def("rocm_sampler_is_held_by_another_tool", &sampler_is_held_by_another_tool,
             WithoutGil());
  module.def("rocm_all_queues_are_gated", &all_queues_are_gated);
  module.def("rocm_idle_launches_are_taxed", &idle_launches_are_taxed, WithoutGil());
  module.def("rocm_event_loop_may_spin", &event_loop_may_spin);
}

}  // namespace

void bind_rocm(py::module_& module) {
  module.def("gpus", [] { return collector::Lock().catalog().gpus; }, WithoutGil());
  bind_types(module);
  bind_joining(module);
  bind_abilities(module);
}

}  // namespace rocnb
