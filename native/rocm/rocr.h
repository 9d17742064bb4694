// ROCr, the runtime under HIP, bound at run time. rocnb never loads or starts it.
#pragma once

#include <cstdint>

#include "abi/hsa.h"

namespace rocnb::rocm {

using namespace abi;

struct Rocr {
#define ROCNB_DECLARE_FUNCTION(Result, name, arguments) Result(*name) arguments = nullptr;
  ROCNB_ROCR_FUNCTIONS(ROCNB_DECLARE_FUNCTION)
#undef ROCNB_DECLARE_FUNCTION
  uint16_t minor_version = 0;
};

// Null until something in this process has started ROCr.
const Rocr* started_rocr();
// Only once it has started.
const Rocr& rocr();

// Every packet has this size, and a vendor packet this header.
using Packet = amd_aql_intercept_marker_s;

// Whether a table has the layout that we declare. Later releases add entries at the end.
bool is_known(const HsaApiTable& table);

}  // namespace rocnb::rocm
