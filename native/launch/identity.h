// Which process of a job this is.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "collector/session/session.h"

namespace rocnb::launch {

// A forked child keeps its parent's, as it keeps the code that its parent had read.
inline int64_t began_ns;

inline std::string host_name() {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return name;
}

inline int32_t whole_number_in(const char* variable) {
  const char* text = std::getenv(variable);
  char* end = nullptr;
  const long number = text ? std::strtol(text, &end, 10) : kUnknown;
  return end != text && !*end && number >= 0 && number <= INT32_MAX ? number : kUnknown;
}

inline void describe_process(Session& session) {
  // The innermost launcher first. A Slurm batch script has a rank too, but no step size.
  constexpr const char* kLaunchers[][2] = {
      {"RANK", "WORLD_SIZE"},   {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"}, {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
      {"PMIX_RANK", nullptr},   {"RANK", nullptr}};
  ProcessRecord process{getpid(), began_ns, session.store().intern(host_name()), kUnknown,
                        kUnknown};
  for (const auto& [rank_variable, size_variable] : kLaunchers) {
    const int32_t rank = whole_number_in(rank_variable);
    const int32_t size = size_variable ? whole_number_in(size_variable) : kUnknown;
    if (rank == kUnknown || (size_variable && size == kUnknown)) continue;
    process.rank = rank;
    process.world_size = size;
    break;
  }
  session.store().add(process);
}

}  // namespace rocnb::launch
