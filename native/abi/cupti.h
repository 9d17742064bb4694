// The parts of CUPTI (CUDA 12.6 and later) and of the CUDA driver that we use. Records are
// declared only as far as we read them: later releases add fields at the end.
// tests/devices/cuda/test_declarations.py holds all of it against NVIDIA's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rocnb::abi {

using CudaContext = void*;
using CuptiResult = int32_t;

enum CuptiConstant : uint32_t {
  CUPTI_SUCCESS = 0,
  CUPTI_ERROR_OUT_OF_MEMORY = 8,
  CUPTI_ERROR_HARDWARE_BUSY = 26,
  CUPTI_ERROR_INSUFFICIENT_PRIVILEGES = 35,
  CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39,
  CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES = 40,

  CUPTI_CB_DOMAIN_DRIVER_API = 1,
  CUPTI_CB_DOMAIN_RUNTIME_API = 2,
  CUPTI_CB_DOMAIN_RESOURCE = 3,
  CUPTI_API_ENTER = 0,
  CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount = 4,
  CUPTI_CBID_RESOURCE_CONTEXT_CREATED = 1,
  CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING = 2,
  CUPTI_CBID_RESOURCE_MODULE_LOADED = 6,
  CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING = 7,
  CUPTI_CBID_RESOURCE_MODULE_PROFILED = 8,
  CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED = 13,

  CUPTI_ACTIVITY_KIND_MEMCPY = 1,
  CUPTI_ACTIVITY_KIND_MEMSET = 2,
  CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10,
  CUPTI_ACTIVITY_KIND_MEMCPY2 = 22,
  CUPTI_ACTIVITY_FLAG_FLUSH_FORCED = 1,
  CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN = 0,
  CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE = 1,
  CUPTI_ACTIVITY_MEMCPY_KIND_HTOD = 1,
  CUPTI_ACTIVITY_MEMCPY_KIND_DTOH = 2,
  CUPTI_ACTIVITY_MEMCPY_KIND_HTOA = 3,
  CUPTI_ACTIVITY_MEMCPY_KIND_ATOH = 4,
  CUPTI_ACTIVITY_MEMCPY_KIND_HTOH = 9,

  CUPTI_STALL_REASON_STRING_SIZE = 128,
  CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS = 1,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD = 1,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON = 2,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SCRATCH_BUFFER_SIZE = 3,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE = 4,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE = 5,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL = 6,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER = 8,
  CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN = 9,

  CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
  CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33,
  CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34,
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
  CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
};

struct CUpti_CallbackData {
  uint32_t callbackSite;
  const char* functionName;
  const void* functionParams;
  void* functionReturnValue;
  const char* symbolName;
  CudaContext context;
  uint32_t contextUid;
  uint64_t* correlationData;
  uint32_t correlationId;
};

// A cooperative launch has the same, up to `kernelParams`.
struct cuLaunchKernel_params {
  void* f;
  uint32_t gridDimX;
  uint32_t gridDimY;
  uint32_t gridDimZ;
  uint32_t blockDimX;
  uint32_t blockDimY;
  uint32_t blockDimZ;
  uint32_t sharedMemBytes;
  void* hStream;
  void** kernelParams;
  void** extra;
};

struct CUlaunchConfig {
  uint32_t gridDimX;
  uint32_t gridDimY;
  uint32_t gridDimZ;
  uint32_t blockDimX;
  uint32_t blockDimY;
  uint32_t blockDimZ;
};

struct cuLaunchKernelEx_params {
  const CUlaunchConfig* config;
  void* f;
  void** kernelParams;
  void** extra;
};

struct CUpti_ResourceData {
  CudaContext context;
  void* resourceHandle;
  void* resourceDescriptor;
};

struct CUpti_ModuleResourceData {
  uint32_t moduleId;
  size_t cubinSize;
  const char* pCubin;
};

struct CUpti_Activity {
  uint32_t kind;
};

struct CUpti_ActivityKernel9 {
  uint32_t kind;
  uint8_t unused_cache[2];
  uint16_t registersPerThread;
  uint32_t unused_partitions[2];
  uint64_t start;
  uint64_t end;
  uint64_t completed;
  uint32_t deviceId;
  uint32_t contextId;
  uint32_t streamId;
  int32_t gridX;
  int32_t gridY;
  int32_t gridZ;
  int32_t blockX;
  int32_t blockY;
  int32_t blockZ;
  int32_t staticSharedMemory;
  int32_t dynamicSharedMemory;
  uint32_t unused_local_memory[2];
  uint32_t correlationId;
  int64_t gridId;
  const char* name;
};

struct CUpti_ActivityMemcpy5 {
  uint32_t kind;
  uint8_t copyKind;
  uint8_t srcKind;
  uint8_t dstKind;
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
  uint32_t deviceId;
  uint32_t contextId;
  uint32_t streamId;
  uint32_t correlationId;
};

struct CUpti_ActivityMemcpyPtoP4 {
  uint32_t kind;
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
  uint32_t deviceId;
  uint32_t contextId;
  uint32_t streamId;
  uint32_t unused_ends[4];
  uint32_t correlationId;
};

struct CUpti_ActivityMemset4 {
  uint32_t kind;
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
  uint32_t deviceId;
  uint32_t contextId;
  uint32_t streamId;
  uint32_t correlationId;
};

struct CUpti_PCSamplingStallReason {
  uint32_t pcSamplingStallReasonIndex;
  uint32_t samples;
};

struct CUpti_PCSamplingPCData {
  size_t size;
  uint64_t cubinCrc;
  uint64_t pcOffset;
  uint32_t functionIndex;
  char* functionName;
  size_t stallReasonCount;
  CUpti_PCSamplingStallReason* stallReason;
  uint32_t correlationId;
};

struct CUpti_PCSamplingData {
  size_t size;
  size_t collectNumPcs;
  uint64_t totalSamples;
  uint64_t droppedSamples;
  size_t totalNumPcs;
  size_t remainingNumPcs;
  uint64_t rangeId;
  CUpti_PCSamplingPCData* pPcData;
  uint64_t nonUsrKernelsTotalSamples;
  uint8_t hardwareBufferFull;
};

struct CUpti_PCSamplingConfigurationInfo {
  uint32_t attributeType;
  CuptiResult attributeStatus;
  uint64_t attributeData[3];
};

struct CUpti_PCSamplingConfigurationInfoParams {
  size_t size;
  void* pPriv;
  CudaContext ctx;
  size_t numAttributes;
  CUpti_PCSamplingConfigurationInfo* pPCSamplingConfigurationInfo;
};

struct CUpti_PCSamplingGetDataParams {
  size_t size;
  void* pPriv;
  CudaContext ctx;
  void* pcSamplingData;
};

// Disable, Start and Stop take the same.
struct CUpti_PCSamplingEnableParams {
  size_t size;
  void* pPriv;
  CudaContext ctx;
};

struct CUpti_PCSamplingGetNumStallReasonsParams {
  size_t size;
  void* pPriv;
  CudaContext ctx;
  size_t* numStallReasons;
};

struct CUpti_PCSamplingGetStallReasonsParams {
  size_t size;
  void* pPriv;
  CudaContext ctx;
  size_t numStallReasons;
  uint32_t* stallReasonIndex;
  char** stallReasons;
};

struct CUpti_GetCubinCrcParams {
  size_t size;
  size_t cubinSize;
  const void* cubin;
  uint64_t cubinCrc;
};

struct CUpti_GetSassToSourceCorrelationParams {
  size_t size;
  const void* cubin;
  const char* functionName;
  size_t cubinSize;
  uint32_t lineNumber;
  uint64_t pcOffset;
  char* fileName;
  char* dirName;
};

using CuptiCallback = void (*)(void*, uint32_t domain, uint32_t id, const void* data);
using BufferRequested = void (*)(uint8_t** buffer, size_t* bytes, size_t* most_records);
using BufferCompleted = void (*)(CudaContext, uint32_t, uint8_t* buffer, size_t, size_t filled);

#define ROCNB_CUPTI_FUNCTIONS(X)                                                          \
  X(cuptiGetVersion, (uint32_t*))                                                         \
  X(cuptiGetResultString, (CuptiResult, const char**))                                    \
  X(cuptiSubscribe, (void**, CuptiCallback, void*))                                       \
  X(cuptiUnsubscribe, (void*))                                                            \
  X(cuptiFinalize, ())                                                                    \
  X(cuptiGetCallbackName, (uint32_t, uint32_t, const char**))                             \
  X(cuptiEnableCallback, (uint32_t, void*, uint32_t, uint32_t))                           \
  X(cuptiGetStreamIdEx, (CudaContext, void*, uint8_t, uint32_t*))                         \
  X(cuptiActivityRegisterTimestampCallback, (uint64_t (*)()))                             \
  X(cuptiActivityRegisterCallbacks, (BufferRequested, BufferCompleted))                   \
  X(cuptiActivityEnable, (uint32_t))                                                      \
  X(cuptiActivityDisable, (uint32_t))                                                     \
  X(cuptiActivityFlushAll, (uint32_t))                                                    \
  X(cuptiActivityGetNextRecord, (uint8_t*, size_t, CUpti_Activity**))                     \
  X(cuptiActivityGetNumDroppedRecords, (CudaContext, uint32_t, size_t*))                  \
  X(cuptiGetCubinCrc, (CUpti_GetCubinCrcParams*))                                         \
  X(cuptiGetSassToSourceCorrelation, (CUpti_GetSassToSourceCorrelationParams*))           \
  X(cuptiPCSamplingEnable, (CUpti_PCSamplingEnableParams*))                               \
  X(cuptiPCSamplingDisable, (CUpti_PCSamplingEnableParams*))                              \
  X(cuptiPCSamplingStart, (CUpti_PCSamplingEnableParams*))                                \
  X(cuptiPCSamplingStop, (CUpti_PCSamplingEnableParams*))                                 \
  X(cuptiPCSamplingGetNumStallReasons, (CUpti_PCSamplingGetNumStallReasonsParams*))       \
  X(cuptiPCSamplingGetStallReasons, (CUpti_PCSamplingGetStallReasonsParams*))             \
  X(cuptiPCSamplingSetConfigurationAttribute, (CUpti_PCSamplingConfigurationInfoParams*)) \
  X(cuptiPCSamplingGetData, (CUpti_PCSamplingGetDataParams*))

#define ROCNB_CUDA_FUNCTIONS(X)                         \
  X(cuInit, (unsigned))                                 \
  X(cuDriverGetVersion, (int*))                         \
  X(cuGetErrorString, (int32_t, const char**))          \
  X(cuDeviceGetCount, (int*))                           \
  X(cuDeviceGetName, (char*, int, int))                 \
  X(cuDeviceGetAttribute, (int*, uint32_t, int))        \
  X(cuDevicePrimaryCtxGetState, (int, unsigned*, int*)) \
  X(cuDevicePrimaryCtxRetain, (CudaContext*, int))      \
  X(cuDevicePrimaryCtxRelease_v2, (int))                \
  X(cuCtxPushCurrent_v2, (CudaContext))                 \
  X(cuCtxPopCurrent_v2, (CudaContext*))                 \
  X(cuCtxSynchronize, ())

}  // namespace rocnb::abi
