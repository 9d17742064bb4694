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
  uint64_t driver_id;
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

  // While anyone samples a GPU, their one setting is all that it offers.
  bool is_taken() const { return min_interval == max_interval; }
};

// In order of node id, so that a position is the GPU's number. The SDK need not be initialised.
const std::vector<Agent>& agents();
int16_t gpu_number(Handle agent);
std::vector<Gpu> visible_gpus();
std::vector<SamplingOffer> query_sampling_offers(const Gpu& gpu);

}  // namespace rocnb::rocm
