// The machine's GPUs, and the ways in which each can be sampled.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/catalog.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

struct Agent {
  Handle handle;
  bool visible;
  Gpu gpu;
};

struct SamplingOffer {
  std::string method;
  uint64_t min_interval;
  uint64_t max_interval;
  bool power_of_two;
  int32_t method_id;
  int32_t unit;
};

// In order of node id, so that a position is the GPU's number.
std::vector<Agent> query_agents();
// If another process samples this GPU, its one setting is all that is offered.
std::vector<SamplingOffer> query_sampling_offers(const Agent& agent);

// Fixes the numbering that gpu_number uses. Called once, before any callback.
void remember_agents(const std::vector<Agent>& agents);
int16_t gpu_number(Handle agent);

}  // namespace rocnb::rocm
