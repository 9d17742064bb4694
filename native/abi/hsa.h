// The part of ROCr that rocnb uses. See rocprofiler.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rocnb::abi {

enum : int32_t {
  HSA_STATUS_SUCCESS = 0,
  HSA_STATUS_ERROR = 0x1000,
  HSA_PACKET_TYPE_VENDOR_SPECIFIC = 0,
  HSA_PACKET_TYPE_KERNEL_DISPATCH = 2,
  HSA_PACKET_TYPE_BARRIER_AND = 3,
  HSA_SYSTEM_INFO_VERSION_MINOR = 1,
  HSA_SIGNAL_CONDITION_EQ = 0,
  HSA_EXTENSION_AMD_LOADER = 0x201,
  HSA_AMD_AGENT_INFO_DRIVER_UID = 0xA112,
  HSA_AMD_QUEUE_INFO_AGENT = 0,
  HSA_AMD_QUEUE_INFO_DOORBELL_ID = 1,
  HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1 = 0,
  HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1 = 1,
  HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS = 0,
  HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES = 1,
  HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE = 5,
  HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE = 6,
  HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE = 9,
  HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE = 10,
  HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH = 11,
  HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI = 12,
  HSA_API_TABLE_MAJOR_VERSION = 3,
  HSA_CORE_API_TABLE_MAJOR_VERSION = 2,
  HSA_AMD_EXT_API_TABLE_MAJOR_VERSION = 2,
};

// ROCr wraps each kind of id in a struct of this one member.
using HsaHandle = uint64_t;

struct hsa_queue_t {
  uint32_t type;
  uint32_t features;
  void* base_address;
  HsaHandle doorbell_signal;
  uint32_t size;
  uint32_t reserved1;
  uint64_t id;
};

using PacketWriter = void (*)(const void* packets, uint64_t count);
using PacketHandler = void (*)(const void* packets, uint64_t count, uint64_t index, void* data,
                               PacketWriter);
using RegisterInterceptor = int32_t (*)(const hsa_queue_t*, PacketHandler, void* data);
using ReserveSlots = uint64_t (*)(const hsa_queue_t*, uint64_t count);
using QueueErrorHandler = void (*)(int32_t status, hsa_queue_t*, void*);
using CreateQueue = int32_t (*)(HsaHandle agent, uint32_t size, uint32_t type, QueueErrorHandler,
                                void* data, uint32_t scratch, uint32_t lds, hsa_queue_t** queue);

// A vendor packet has its format in its third byte. The second is a launch of clusters.
constexpr uint8_t kInterceptMarkerFormat = 0xFE, kExtendedDispatchFormat = 3;
constexpr uint64_t kPacketBytes = 64;

// ROCr never queues this packet. It calls back with the place of the next one in the GPU's ring.
struct amd_aql_intercept_marker_s {
  uint16_t header;
  uint8_t format;
  uint8_t reserved[5];
  void (*callback)(const amd_aql_intercept_marker_s*, hsa_queue_t* ring, uint64_t index);
  uint64_t user_data[6];
};

struct hsa_kernel_dispatch_packet_t {
  uint16_t header;  // its low byte is the packet's type
  uint16_t setup;
  uint16_t workgroup_size_x;
  uint16_t workgroup_size_y;
  uint16_t workgroup_size_z;
  uint16_t reserved0;
  uint32_t grid_size_x;
  uint32_t grid_size_y;
  uint32_t grid_size_z;
  uint32_t private_segment_size;
  uint32_t group_segment_size;
  uint64_t kernel_object;
  const void* kernarg_address;
};

// `minor_id` is the table's size in bytes.
struct ApiTableVersion {
  uint32_t major_id;
  uint32_t minor_id;
  uint32_t step_id;
  uint32_t reserved;
};

struct CoreApiTable {
  ApiTableVersion version;
  void* unused0[7];
  CreateQueue hsa_queue_create_fn;
  void* unused1[13];
  ReserveSlots hsa_queue_add_write_index_scacq_screl_fn;
  ReserveSlots hsa_queue_add_write_index_scacquire_fn;
  ReserveSlots hsa_queue_add_write_index_relaxed_fn;
  ReserveSlots hsa_queue_add_write_index_screlease_fn;
};

struct AmdExtTable {
  ApiTableVersion version;
  void* unused[38];
  RegisterInterceptor hsa_amd_queue_intercept_register_fn;
};

struct HsaApiTable {
  ApiTableVersion version;
  CoreApiTable* core_;
  AmdExtTable* amd_ext_;
};

// A PC sample as the GPU writes it. A host-trap sample has the same layout, with no snapshot.
struct perf_sample_snapshot_v1_t {
  uint64_t pc;
  uint64_t exec_mask;
  uint32_t unused0[4];
  uint32_t hw_id;
  uint32_t perf_snapshot_data;
  uint32_t perf_snapshot_data1;
  uint32_t perf_snapshot_data2;
  uint64_t timestamp;
  uint64_t correlation_id;
};

using CopySamples = int32_t (*)(void* source, size_t bytes, void* destination);
using ReceiveSamples = void (*)(void* data, size_t bytes, size_t lost, CopySamples, void* source);
using VisitHandle = int32_t (*)(HsaHandle, void*);
using VisitCodeObject = int32_t (*)(HsaHandle executable, HsaHandle code_object, void*);
using SignalHandler = bool (*)(int64_t value, void*);
using AsyncFunction = void (*)(void*);

struct hsa_ven_amd_loader_1_03_pfn_t {
  int32_t (*hsa_ven_amd_loader_query_host_address)(const void*, const void**);
  void* unused0[2];
  int32_t (*hsa_ven_amd_loader_executable_iterate_loaded_code_objects)(HsaHandle, VisitCodeObject,
                                                                       void*);
  int32_t (*hsa_ven_amd_loader_loaded_code_object_get_info)(HsaHandle, int32_t, void*);
  void* unused1;
  int32_t (*hsa_ven_amd_loader_iterate_executables)(VisitHandle, void*);
};

#define ROCNB_ROCR_FUNCTIONS(X)                                                                 \
  X(int32_t, hsa_system_get_info, (int32_t, void*))                                             \
  X(int32_t, hsa_system_get_major_extension_table, (uint16_t, uint16_t, size_t, void*))         \
  X(int32_t, hsa_iterate_agents, (VisitHandle, void*))                                          \
  X(int32_t, hsa_agent_get_info, (HsaHandle, int32_t, void*))                                   \
  X(int32_t, hsa_amd_queue_get_info, (const hsa_queue_t*, int32_t, void*))                      \
  X(uint64_t, hsa_queue_load_read_index_scacquire, (const hsa_queue_t*))                        \
  X(uint64_t, hsa_queue_load_write_index_relaxed, (const hsa_queue_t*))                         \
  X(int32_t, hsa_signal_create, (int64_t, uint32_t, const HsaHandle*, HsaHandle*))              \
  X(void, hsa_signal_store_screlease, (HsaHandle, int64_t))                                     \
  X(int32_t, hsa_amd_signal_async_handler, (HsaHandle, int32_t, int64_t, SignalHandler, void*)) \
  X(int32_t, hsa_amd_async_function, (AsyncFunction, void*))                                    \
  X(int32_t, hsa_ven_amd_pcs_create,                                                            \
    (HsaHandle, int32_t, int32_t, size_t, size_t, size_t, ReceiveSamples, void*, HsaHandle*))   \
  X(int32_t, hsa_ven_amd_pcs_destroy, (HsaHandle))                                              \
  X(int32_t, hsa_ven_amd_pcs_start, (HsaHandle))                                                \
  X(int32_t, hsa_ven_amd_pcs_stop, (HsaHandle))                                                 \
  X(int32_t, hsa_ven_amd_pcs_flush, (HsaHandle))

}  // namespace rocnb::abi
