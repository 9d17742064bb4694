// CUPTI and the CUDA driver, bound at run time.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "abi/cupti.h"

namespace rocnb::cuda {

using namespace abi;

struct Libraries {
#define ROCNB_DECLARE_FUNCTION(name, arguments) int32_t(*name) arguments = nullptr;
  ROCNB_CUPTI_FUNCTIONS(ROCNB_DECLARE_FUNCTION)
  ROCNB_CUDA_FUNCTIONS(ROCNB_DECLARE_FUNCTION)
#undef ROCNB_DECLARE_FUNCTION
  std::string cupti_path;
  uint32_t cupti_version = 0;
  int driver_version = 0;
};

// Prefers a CUPTI that is loaded already, as PyTorch's is. The first call that succeeds decides.
// Throws a sentence for the user.
const Libraries& load(const std::vector<std::string>& cupti_candidates);
bool loaded();
// Only after load.
const Libraries& api();

// Throws a sentence that names the failed step.
void check(CuptiResult result, const char* step);

// The innermost source file and line of an instruction.
std::optional<std::pair<std::string, int>> source_line(std::string_view cubin,
                                                       const std::string& function,
                                                       uint64_t offset);

}  // namespace rocnb::cuda
