// The callback of libroctx64, the older ROCTx library that PyTorch links.
#pragma once

#include <cstdint>

namespace rocnb::abi {

struct LegacyRoctxCall {
  uint64_t message;
  uint64_t range_id;
};

// Operations are numbered as the SDK numbers its own ROCTx calls.
using LegacyRoctxCallback = int (*)(int32_t domain, uint32_t operation, void* call);
using RegisterLegacyRoctxCallback = void (*)(LegacyRoctxCallback);

}  // namespace rocnb::abi
