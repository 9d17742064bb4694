// How NVTX hands its calls to a tool. tests/devices/cuda/test_nvtx.py drives it from NVIDIA's
// headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rocnb::abi {

enum NvtxConstant : uint32_t {
  NVTX_ETID_CALLBACKS = 1,
  NVTX_CB_MODULE_CORE = 1,
  NVTX_CB_MODULE_CORE2 = 5,
  NVTX_MESSAGE_TYPE_UNICODE = 2,

  NVTX_CBID_CORE_MarkEx = 1,
  NVTX_CBID_CORE_MarkA = 2,
  NVTX_CBID_CORE_MarkW = 3,
  NVTX_CBID_CORE_RangeStartEx = 4,
  NVTX_CBID_CORE_RangeStartA = 5,
  NVTX_CBID_CORE_RangeStartW = 6,
  NVTX_CBID_CORE_RangeEnd = 7,
  NVTX_CBID_CORE_RangePushEx = 8,
  NVTX_CBID_CORE_RangePushA = 9,
  NVTX_CBID_CORE_RangePushW = 10,
  NVTX_CBID_CORE_RangePop = 11,
  NVTX_CBID_CORE_NameOsThreadA = 14,
  NVTX_CBID_CORE_NameOsThreadW = 15,

  NVTX_CBID_CORE2_DomainMarkEx = 1,
  NVTX_CBID_CORE2_DomainRangeStartEx = 2,
  NVTX_CBID_CORE2_DomainRangeEnd = 3,
  NVTX_CBID_CORE2_DomainRangePushEx = 4,
  NVTX_CBID_CORE2_DomainRangePop = 5,
  NVTX_CBID_CORE2_DomainRegisterStringA = 10,
  NVTX_CBID_CORE2_DomainRegisterStringW = 11,
  NVTX_CBID_CORE2_DomainCreateA = 12,
  NVTX_CBID_CORE2_DomainCreateW = 13,
};

struct nvtxEventAttributes_t {
  uint32_t unused_head[8];
  int32_t messageType;
  const void* message;
};

struct NvtxExportTableCallbacks {
  size_t struct_size;
  int (*GetModuleFunctionTable)(uint32_t module, void**** slots, unsigned* count);
};

}  // namespace rocnb::abi
