// The entries of ROCr's function tables that rocnb uses. See rocprofiler.h.
#pragma once

#include <cstdint>

namespace rocnb::abi {

enum : int32_t {
  HSA_PACKET_TYPE_KERNEL_DISPATCH = 2,
  HSA_API_TABLE_MAJOR_VERSION = 3,
  HSA_CORE_API_TABLE_MAJOR_VERSION = 2,
  HSA_AMD_EXT_API_TABLE_MAJOR_VERSION = 2,
};

using PacketWriter = void (*)(const void* packets, uint64_t count);
using PacketHandler = void (*)(const void* packets, uint64_t count, uint64_t index, void* data,
                               PacketWriter);
using RegisterInterceptor = int32_t (*)(void* queue, PacketHandler, void* data);
using RunAsynchronously = int32_t (*)(void (*)(void*), void*);
using ReserveSlots = uint64_t (*)(const void* queue, uint64_t count);

// A vendor packet, of type 0, with this in its third byte. ROCr acts on it and never queues it.
constexpr uint8_t kInterceptMarkerFormat = 0xFE;
constexpr uint64_t kPacketBytes = 64;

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
  void* unused[21];
  ReserveSlots hsa_queue_add_write_index_scacq_screl_fn;
  ReserveSlots hsa_queue_add_write_index_scacquire_fn;
  ReserveSlots hsa_queue_add_write_index_relaxed_fn;
  ReserveSlots hsa_queue_add_write_index_screlease_fn;
};

struct AmdExtTable {
  ApiTableVersion version;
  void* unused0[8];
  RunAsynchronously hsa_amd_async_function_fn;
  void* unused1[29];
  RegisterInterceptor hsa_amd_queue_intercept_register_fn;
};

struct HsaApiTable {
  ApiTableVersion version;
  CoreApiTable* core_;
  AmdExtTable* amd_ext_;
};

}  // namespace rocnb::abi
