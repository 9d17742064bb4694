// The part of rocprofiler-sdk 1.x that rocnb uses, declared here so that it builds without ROCm.
// Names are the SDK's own: tests/devices/rocm/test_declarations.py compares each with the real
// headers. A struct may stop after its last needed member, and `unused` members stand for ones we
// skip.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rocnb::abi {

using Status = int32_t;
using Handle = uint64_t;  // the SDK wraps each kind of id in a struct of this one member

enum : int32_t {
  ROCPROFILER_STATUS_SUCCESS = 0,
  ROCPROFILER_STATUS_ERROR = 1,
  ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND = 2,
  ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED = 16,
  ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED = 17,
  ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE = 37,
  ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT = 38,
  ROCPROFILER_HSA_TABLE = 1,
  ROCPROFILER_HIP_RUNTIME_TABLE = 2,
  ROCPROFILER_AGENT_INFO_VERSION_0 = 1,
  ROCPROFILER_AGENT_TYPE_CPU = 1,
  ROCPROFILER_AGENT_TYPE_GPU = 2,
  ROCPROFILER_CALLBACK_PHASE_NONE = 0,
  ROCPROFILER_CALLBACK_PHASE_ENTER = 1,
  ROCPROFILER_CALLBACK_PHASE_EXIT = 2,
  ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API = 5,
  ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API = 7,
  ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API = 8,
  ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API = 9,
  ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT = 10,
  ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH = 12,
  ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY = 13,
  ROCPROFILER_CODE_OBJECT_LOAD = 1,
  ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER = 2,
  ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE = 1,
  ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY = 2,
  ROCPROFILER_KERNEL_DISPATCH_ENQUEUE = 1,
  ROCPROFILER_KERNEL_DISPATCH_COMPLETE = 2,
  ROCPROFILER_MEMORY_COPY_HOST_TO_HOST = 1,
  ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE = 2,
  ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST = 3,
  ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE = 4,
  ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA = 0,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA = 1,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop = 2,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA = 3,
  ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop = 4,
  ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause = 0,
  ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume = 1,
  ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread = 0,
  ROCPROFILER_BUFFER_POLICY_LOSSLESS = 2,
  ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING = 2,
  ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC = 1,
  ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP = 2,
  ROCPROFILER_PC_SAMPLING_UNIT_CYCLES = 2,
  ROCPROFILER_PC_SAMPLING_UNIT_TIME = 3,
  ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2 = 1,
  ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE = 1,
  ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE = 2,
  ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE = 3,
  ROCPROFILER_COUNTER_INFO_VERSION_0 = 1,
  ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION = 2,
};

struct rocprofiler_dim3_t {
  uint32_t x;
  uint32_t y;
  uint32_t z;
};

struct rocprofiler_client_id_t {
  size_t size;
  const char* name;
  uint32_t handle;
};

using ToolInitialize = int (*)(void* finalize, void* data);
using ToolFinalize = void (*)(void* data);

struct rocprofiler_tool_configure_result_t {
  size_t size;
  ToolInitialize initialize;
  ToolFinalize finalize;
  void* tool_data;
};

struct rocprofiler_agent_v0_t {
  uint64_t size;
  Handle id;
  int32_t type;
  uint32_t unused0[7];
  uint32_t max_waves_per_simd;
  uint32_t lds_size_in_kb;
  uint32_t unused1[2];
  uint32_t wave_front_size;
  uint32_t num_xcc;
  uint32_t cu_count;
  uint32_t array_count;
  uint32_t num_shader_banks;
  uint32_t unused2[2];
  uint32_t simd_per_cu;
  uint32_t unused3[3];
  uint32_t location_id;
  uint32_t domain;
  uint32_t unused4[6];
  uint32_t max_engine_clk_fcompute;
  uint32_t unused5[12];
  uint64_t gpu_id;
  uint32_t unused6[12];
  const char* name;
  const char* vendor_name;
  const char* product_name;
  const char* model_name;
  uint32_t node_id;
  int32_t logical_node_id;
  int32_t logical_node_type_id;
  uint32_t runtime_visibility;
};

struct rocprofiler_callback_tracing_record_t {
  Handle context_id;
  uint64_t thread_id;
  uint64_t correlation_id[3];
  int32_t kind;
  int32_t operation;
  int32_t phase;
  void* payload;
};

struct rocprofiler_callback_tracing_code_object_load_data_t {
  uint64_t size;
  uint64_t code_object_id;
  Handle agent_id;
  Handle hsa_agent;
  const char* uri;
  uint64_t load_base;
  uint64_t load_size;
  int64_t load_delta;
  int32_t storage_type;
  uint64_t memory_base;
  uint64_t memory_size;
};

struct rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t {
  uint64_t size;
  uint64_t kernel_id;
  uint64_t code_object_id;
  const char* kernel_name;
  uint64_t kernel_object;
  uint32_t kernarg_segment_size;
  uint32_t kernarg_segment_alignment;
  uint32_t group_segment_size;
  uint32_t private_segment_size;
  uint32_t sgpr_count;
  uint32_t arch_vgpr_count;
  uint32_t accum_vgpr_count;
  int64_t kernel_code_entry_byte_offset;
};

struct rocprofiler_kernel_dispatch_info_t {
  uint64_t size;
  Handle agent_id;
  Handle queue_id;
  uint64_t kernel_id;
  uint64_t dispatch_id;
  uint32_t private_segment_size;
  uint32_t group_segment_size;
  rocprofiler_dim3_t workgroup_size;
  rocprofiler_dim3_t grid_size;
  uint8_t reserved_padding[56];
};

struct rocprofiler_callback_tracing_kernel_dispatch_data_t {
  uint64_t size;
  uint64_t start_timestamp;
  uint64_t end_timestamp;
  rocprofiler_kernel_dispatch_info_t dispatch_info;
};

struct rocprofiler_callback_tracing_memory_copy_data_t {
  uint64_t size;
  uint64_t start_timestamp;
  uint64_t end_timestamp;
  Handle dst_agent_id;
  Handle src_agent_id;
  uint64_t bytes;
};

// `args` holds a message, a range id or a name, and `retval` a new range's id.
struct rocprofiler_callback_tracing_marker_api_data_t {
  uint64_t size;
  uint64_t args[2];
  uint64_t retval;
};

struct rocprofiler_record_header_t {
  uint32_t category;
  uint32_t kind;
  void* payload;
};

struct rocprofiler_pc_sampling_configuration_t {
  uint64_t size;
  int32_t method;
  int32_t unit;
  size_t min_interval;
  size_t max_interval;
  uint64_t flags;
};

struct rocprofiler_pc_t {
  uint64_t code_object_id;
  uint64_t code_object_offset;
};

struct rocprofiler_pc_sampling_record_host_trap_v0_t {
  uint64_t size;
  uint64_t hw_id;
  rocprofiler_pc_t pc;
  uint64_t exec_mask;
  uint64_t timestamp;
  uint64_t dispatch_id;
};

struct rocprofiler_pc_sampling_record_stochastic_v0_t {
  uint64_t size;
  uint8_t flags;
  uint8_t wave_in_group;
  uint8_t wave_issued : 1;
  uint8_t inst_type : 5;
  uint64_t hw_id;
  rocprofiler_pc_t pc;
  uint64_t exec_mask;
  rocprofiler_dim3_t workgroup_id;
  uint32_t wave_count;
  uint64_t timestamp;
  uint64_t dispatch_id;
  uint64_t correlation_id[2];
  uint32_t snapshot;
};

// Bits of `hw_id`, of `snapshot` and of `runtime_visibility`.
constexpr uint32_t kChipletMask = 0x3f;
constexpr uint32_t kReasonMask = 0xf;
constexpr uint32_t kPipesMask = 0x3ff;
constexpr uint32_t kPipesIssuingShift = 5;
constexpr uint32_t kPipesStalledShift = 16;
constexpr uint32_t kVisibleToHsaAndHip = 0x3;

struct rocprofiler_counter_info_v0_t {
  Handle id;
  const char* name;
  const char* description;
  const char* block;
  const char* expression;
  uint8_t unused_flags;
};

struct rocprofiler_counter_record_t {
  uint64_t id;
  double counter_value;
  uint64_t dispatch_id;
  uint64_t user_data;
  Handle agent_id;
};

struct rocprofiler_dispatch_counting_service_data_t {
  uint64_t size;
  uint64_t correlation_id[2];
  uint64_t start_timestamp;
  uint64_t end_timestamp;
  rocprofiler_kernel_dispatch_info_t dispatch_info;
};

using Configure = rocprofiler_tool_configure_result_t* (*)(uint32_t, const char*, uint32_t,
                                                           rocprofiler_client_id_t*);
using TracingCallback = void (*)(rocprofiler_callback_tracing_record_t, uint64_t* user_data, void*);
using BufferCallback = void (*)(Handle context, Handle buffer, rocprofiler_record_header_t**,
                                size_t count, void*, uint64_t dropped);
using TableCallback = void (*)(int32_t type, uint64_t version, uint64_t instance, void** tables,
                               uint64_t count, void*);
using AgentsCallback = Status (*)(int32_t version, const void** agents, size_t count, void*);
using SamplingOffersCallback = Status (*)(const rocprofiler_pc_sampling_configuration_t*, size_t,
                                          void*);
using CountersCallback = Status (*)(Handle agent, Handle* counters, size_t count, void*);
using ChooseCounters = void (*)(rocprofiler_dispatch_counting_service_data_t, Handle* config,
                                uint64_t* user_data, void*);
using ReceiveCounters = void (*)(rocprofiler_dispatch_counting_service_data_t,
                                 rocprofiler_counter_record_t*, size_t count, uint64_t user_data,
                                 void*);

// Each is `rocprofiler_` and this name.
#define ROCNB_SDK_FUNCTIONS(X)                                                                \
  X(Status, force_configure, (Configure))                                                     \
  X(Status, is_initialized, (int*))                                                           \
  X(Status, at_intercept_table_registration, (TableCallback, int, void*))                     \
  X(const char*, get_status_string, (Status))                                                 \
  X(Status, query_available_agents, (int32_t, AgentsCallback, size_t, void*))                 \
  X(Status, create_context, (Handle*))                                                        \
  X(Status, start_context, (Handle))                                                          \
  X(Status, stop_context, (Handle))                                                           \
  X(Status, context_is_active, (Handle, int*))                                                \
  X(Status, configure_callback_tracing_service,                                               \
    (Handle, int32_t, const int32_t*, size_t, TracingCallback, void*))                        \
  X(Status, query_callback_tracing_kind_operation_name,                                       \
    (int32_t, int32_t, const char**, uint64_t*))                                              \
  X(Status, create_buffer, (Handle, size_t, size_t, int32_t, BufferCallback, void*, Handle*)) \
  X(Status, flush_buffer, (Handle))                                                           \
  X(Status, query_pc_sampling_agent_configurations, (Handle, SamplingOffersCallback, void*))  \
  X(Status, configure_pc_sampling_service,                                                    \
    (Handle, Handle, int32_t, int32_t, uint64_t, Handle, int))                                \
  X(const char*, get_pc_sampling_instruction_type_name, (int32_t))                            \
  X(const char*, get_pc_sampling_instruction_not_issued_reason_name, (int32_t))

// Without these, only counters are unavailable.
#define ROCNB_SDK_COUNTER_FUNCTIONS(X)                                           \
  X(Status, iterate_agent_supported_counters, (Handle, CountersCallback, void*)) \
  X(Status, query_counter_info, (Handle, int32_t, void*))                        \
  X(Status, query_record_counter_id, (uint64_t, Handle*))                        \
  X(Status, load_counter_definition, (const char*, size_t, int32_t))             \
  X(Status, create_counter_config, (Handle, Handle*, size_t, Handle*))           \
  X(Status, configure_callback_dispatch_counting_service,                        \
    (Handle, ChooseCounters, void*, ReceiveCounters, void*))

using GetVersion = Status (*)(uint32_t* major, uint32_t* minor, uint32_t* patch);
using SetApiTable = int (*)(const char* name, uint64_t version, uint64_t instance, void** tables,
                            uint64_t count);

// Where each HIP call that takes a stream has it, in the payload of its callback.
struct StreamArgument {
  const char* function;
  size_t offset;
};

inline constexpr StreamArgument kStreamArguments[] = {
    {"hipLaunchKernel", 56},
    {"hipLaunchKernel_spt", 56},
    {"hipExtLaunchKernel", 56},
    {"hipLaunchCooperativeKernel", 56},
    {"hipLaunchCooperativeKernel_spt", 56},
    {"hipModuleLaunchKernel", 48},
    {"hipModuleLaunchCooperativeKernel", 48},
    {"hipExtModuleLaunchKernel", 48},
    {"hipHccModuleLaunchKernel", 48},
    {"hipGraphLaunch", 16},
    {"hipGraphLaunch_spt", 16},
    {"hipMemcpyAsync", 40},
    {"hipMemcpyAsync_spt", 40},
    {"hipMemcpyWithStream", 40},
    {"hipMemcpy2DAsync", 64},
    {"hipMemcpyDtoDAsync", 32},
    {"hipMemcpyDtoHAsync", 32},
    {"hipMemcpyHtoDAsync", 32},
    {"hipMemcpyPeerAsync", 48},
    {"hipMemsetAsync", 32},
    {"hipMemsetAsync_spt", 32},
    {"hipMemset2DAsync", 48},
    {"hipMemsetD8Async", 32},
    {"hipMemsetD16Async", 32},
    {"hipMemsetD32Async", 32},
};

// These take a pointer to a launch's configuration first, and that has the stream.
inline constexpr const char* kConfiguredLaunches[] = {"hipLaunchKernelExC", "hipDrvLaunchKernelEx"};
constexpr size_t kFirstArgumentOffset = 8, kConfigurationStreamOffset = 32;

}  // namespace rocnb::abi
