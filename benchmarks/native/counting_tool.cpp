// The least that a rocprofiler-sdk tool can do: take records in a buffer, and count them.
// SERVICES chooses kernels (1), also HIP calls, copies and markers (2), or also PC samples (3).
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace {

std::atomic<size_t> records;
rocprofiler_context_id_t context;
rocprofiler_buffer_id_t buffer;

void check(rocprofiler_status_t status) {
  if (status != ROCPROFILER_STATUS_SUCCESS) std::abort();
}

void count(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t**,
           size_t number, void*, uint64_t) {
  records += number;
}

rocprofiler_status_t sample(rocprofiler_agent_version_t, const void** agents, size_t number,
                            void*) {
  for (size_t i = 0; i < number; ++i)
    if (auto* agent = static_cast<const rocprofiler_agent_t*>(agents[i]);
        agent->type == ROCPROFILER_AGENT_TYPE_GPU)
      check(rocprofiler_configure_pc_sampling_service(
          context, agent->id, ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC,
          ROCPROFILER_PC_SAMPLING_UNIT_CYCLES, 1 << 20, buffer, 0));
  return ROCPROFILER_STATUS_SUCCESS;
}

int initialise(rocprofiler_client_finalize_t, void*) {
  const int services = std::atoi(std::getenv("SERVICES"));
  check(rocprofiler_create_context(&context));
  check(rocprofiler_create_buffer(context, 8 << 20, 4 << 20, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                  count, nullptr, &buffer));
  for (const auto kind :
       {ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API,
        ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API})
    if (services > 1 || kind == ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH)
      check(rocprofiler_configure_buffer_tracing_service(context, kind, nullptr, 0, buffer));
  if (services > 2)
    check(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, sample,
                                             sizeof(rocprofiler_agent_t), nullptr));
  check(rocprofiler_start_context(context));
  return 0;
}

void finalise(void*) {
  rocprofiler_flush_buffer(buffer);
  std::printf("{\"records\": %zu}\n", records.load());
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*,
                                                                      uint32_t,
                                                                      rocprofiler_client_id_t*) {
  static rocprofiler_tool_configure_result_t result{sizeof result, initialise, finalise, nullptr};
  return &result;
}
