// What Python asks of the collector. Each setting travels as a list of text, under its name here.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rocnb {

struct Domains {
  bool hip_runtime_api = false, marker_api = false, marker_core_range_api = false,
       kernel_dispatch = false, memory_copy = false;
};

// clang-format off
#define ROCNB_SETTINGS(X) \
  /* What a session keeps. */ \
  X(bool, gpu) X(Domains, domains) X(std::vector<std::string>, regions) \
  X(std::vector<uint64_t>, gpu_ids) X(uint64_t, memory_budget) X(uint64_t, wait) \
  /* PC sampling and counters. The defaults are those of rocnb.arm(). */ \
  X(bool, pc_sampling) X(std::string, pc_sampling_method) X(uint64_t, pc_sampling_interval) \
  X(std::string, default_method) X(uint64_t, default_interval) \
  X(std::vector<std::string>, counter_sets) X(std::vector<uint64_t>, dispatch_spans) \
  /* The host. */ \
  X(bool, origins) X(bool, operators) X(bool, memory) \
  X(uint64_t, sample_hz) X(bool, stacks) X(std::string, sample_clock) \
  X(bool, threads) X(bool, functions) X(bool, ipykernel) \
  /* How the code is run. */ \
  X(bool, cell) X(bool, launched) X(bool, attachable) X(uint64_t, launcher) X(std::string, folder) \
  X(std::string, shared_file) X(uint64_t, shared_descriptor) \
  /* The device's libraries, and the SDK's services that must be declared as it starts. */ \
  X(std::vector<std::string>, cupti) X(std::string, sdk) X(bool, sdk_is_fixed) \
  X(bool, sdk_needs_no_files) X(std::string, counter_definitions) \
  X(bool, sdk_sampler) X(bool, counter_service) X(bool, untraced)
// clang-format on

struct Settings {
  using Text = std::map<std::string, std::vector<std::string>>;

  // Throws std::invalid_argument for a name or a value that it does not know.
  static Settings parse(const Text& text);

#define ROCNB_DECLARE_SETTING(Type, name) Type name{};
  ROCNB_SETTINGS(ROCNB_DECLARE_SETTING)
#undef ROCNB_DECLARE_SETTING
};

}  // namespace rocnb
