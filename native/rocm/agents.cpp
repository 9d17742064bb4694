#include "rocm/agents.h"

#include <algorithm>
#include <cstdio>

namespace rocnb::rocm {
namespace {

Agent describe(const rocprofiler_agent_v0_t& agent, size_t number) {
  Gpu gpu;
  gpu.vendor = "amd";
  gpu.arch = agent.name ? agent.name : "";
  gpu.name = agent.product_name && *agent.product_name ? agent.product_name : gpu.arch;
  char address[32];
  std::snprintf(address, sizeof address, "%04x:%02x:%02x.%x", agent.domain,
                agent.location_id >> 8 & 0xff, agent.location_id >> 3 & 0x1f,
                agent.location_id & 7);
  gpu.bus_address = address;
  gpu.record.gpu = number;
  gpu.record.compute_units = agent.cu_count;
  gpu.record.simds_per_cu = agent.simd_per_cu;
  gpu.record.waves_per_simd = agent.max_waves_per_simd;
  gpu.record.wave_size = agent.wave_front_size;
  gpu.record.lds_bytes = agent.lds_size_in_kb * 1024;
  gpu.record.clock_mhz = agent.max_engine_clk_fcompute;
  gpu.record.xcds = agent.num_xcc;
  gpu.record.shader_engines = agent.num_shader_banks;
  const bool visible = (agent.runtime_visibility & kVisibleToHsaAndHip) == kVisibleToHsaAndHip;
  return {agent.id, agent.gpu_id, visible, gpu};
}

Status on_agents(int32_t, const void** list, size_t count, void* result) {
  std::vector<const rocprofiler_agent_v0_t*> gpus;
  for (size_t i = 0; i < count; ++i) {
    const auto* agent = static_cast<const rocprofiler_agent_v0_t*>(list[i]);
    if (agent->size >= sizeof *agent && agent->type == ROCPROFILER_AGENT_TYPE_GPU)
      gpus.push_back(agent);
  }
  std::sort(gpus.begin(), gpus.end(),
            [](const auto* left, const auto* right) { return left->node_id < right->node_id; });
  auto& agents = *static_cast<std::vector<Agent>*>(result);
  for (const auto* gpu : gpus) agents.push_back(describe(*gpu, agents.size()));
  return ROCPROFILER_STATUS_SUCCESS;
}

Status on_offers(const rocprofiler_pc_sampling_configuration_t* first, size_t count, void* result) {
  for (size_t i = 0; i < count; ++i) {
    // A later SDK's entries may be larger than ours.
    const auto& offer = *reinterpret_cast<const rocprofiler_pc_sampling_configuration_t*>(
        reinterpret_cast<const char*>(first) + i * first->size);
    const bool stochastic = offer.method == ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC &&
                            offer.unit == ROCPROFILER_PC_SAMPLING_UNIT_CYCLES;
    const bool host_trap = offer.method == ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP &&
                           offer.unit == ROCPROFILER_PC_SAMPLING_UNIT_TIME;
    if (stochastic || host_trap)
      static_cast<std::vector<SamplingOffer>*>(result)->push_back(
          {stochastic ? "stochastic" : "host_trap", offer.min_interval, offer.max_interval,
           (offer.flags & ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2) != 0,
           offer.method, offer.unit});
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

}  // namespace

const std::vector<Agent>& agents() {
  static const auto* const all = [] {
    std::vector<Agent> found;
    check(sdk().query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, on_agents,
                                       sizeof(rocprofiler_agent_v0_t), &found),
          "list the GPUs");
    return new std::vector(std::move(found));
  }();
  return *all;
}

int16_t gpu_number(Handle handle) {
  for (const Agent& agent : agents())
    if (agent.handle == handle) return agent.gpu.record.gpu;
  return kUnknown;
}

std::vector<Gpu> visible_gpus() {
  std::vector<Gpu> gpus;
  for (const Agent& agent : agents())
    if (agent.visible) gpus.push_back(agent.gpu);
  return gpus;
}

std::vector<SamplingOffer> query_sampling_offers(const Gpu& gpu) {
  const TemporaryVariable beta("ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "1");
  std::vector<SamplingOffer> offers;
  // A GPU or driver that cannot sample fails here, which leaves no offers.
  sdk().query_pc_sampling_agent_configurations(agents()[gpu.record.gpu].handle, on_offers, &offers);
  return offers;
}

}  // namespace rocnb::rocm
