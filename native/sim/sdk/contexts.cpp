// The SDK's agents, contexts and callbacks.
#include <array>
#include <atomic>
#include <mutex>
#include <thread>

#include "sim/config.h"
#include "sim/sdk/sdk.h"

namespace sim {
namespace {

constexpr Handle kFirstContext = 500, kFirstAgent = 7000;
auto& contexts = *new std::array<Context, 32>;
std::array<std::atomic<bool>, 32> running;
std::atomic<size_t> context_count;

// As in the SDK, a child that is forked meanwhile finds it held for good.
std::unique_lock<std::mutex> lock_contexts() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  std::this_thread::sleep_for(std::chrono::microseconds(number_setting("slow_contexts", 0)));
  return lock;
}

}  // namespace

// Handles fall as node ids rise, so that nothing can take one for the other.
Handle agent_of(int gpu) { return kFirstAgent - gpu; }

Context* find_context(Handle handle) {
  return handle - kFirstContext < context_count ? &contexts[handle - kFirstContext] : nullptr;
}

bool samples_or_counts() {
  for (size_t i = 0; i < context_count; ++i)
    if (contexts[i].samples || contexts[i].counts) return true;
  return false;
}

Event::Event(Runtime runtime, int32_t kind) : kind_(kind) {
  static std::atomic<uint64_t> events;
  if (!is_traced(runtime)) return;
  for (size_t i = 0; i < context_count; ++i)
    for (const Tracer& tracer : contexts[i].tracers)
      if (running[i] && tracer.kind == kind) listeners_.emplace_back(tracer, 0);
  if (wanted()) correlation_id_ = ++events;
}

void Event::report(int32_t operation, int32_t phase, void* payload) {
  for (auto& [tracer, user_data] : listeners_)
    tracer.callback({0, 0, {correlation_id_}, kind_, operation, phase, payload}, &user_data,
                    tracer.data);
}

SIM_EXPORT const char* rocprofiler_get_status_string(Status) { return "refused by the simulator"; }

SIM_EXPORT Status rocprofiler_query_available_agents(int32_t version, AgentsCallback callback,
                                                     size_t, void* data) {
  std::vector<rocprofiler_agent_v0_t> agents(gpu_count() + 1);
  std::vector<const void*> list;
  for (int gpu = gpu_count() - 1; gpu >= -1; --gpu) {  // -1 is the CPU
    rocprofiler_agent_v0_t& agent = agents[gpu + 1];
    agent.size = sizeof agent;
    agent.id = agent_of(gpu);
    agent.type = gpu < 0 ? ROCPROFILER_AGENT_TYPE_CPU : ROCPROFILER_AGENT_TYPE_GPU;
    static const auto* product = new std::string("rocnb " + std::string(arch()) + " (simulated)");
    agent.name = arch();
    agent.product_name = product->c_str();
    agent.gpu_id = driver_id(gpu);
    agent.node_id = gpu + 1;
    agent.location_id = (gpu + 1) << 12;
    agent.cu_count = kComputeUnits;
    agent.simd_per_cu = simds_per_unit();
    agent.max_waves_per_simd = waves_per_simd();
    agent.wave_front_size = wave_size();
    agent.lds_size_in_kb = lds_kilobytes();
    agent.num_xcc = 8;
    agent.array_count = agent.num_shader_banks = 32;
    agent.max_engine_clk_fcompute = kClockMhz;
    agent.runtime_visibility = kVisibleToHsaAndHip;
    list.push_back(&agent);
  }
  return callback(version, list.data(), list.size(), data);
}

SIM_EXPORT Status rocprofiler_create_context(Handle* context) {
  if (!is_configuring()) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  if (*context || context_count == contexts.size()) return ROCPROFILER_STATUS_ERROR;
  *context = kFirstContext + context_count++;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_start_context(Handle handle) {
  const auto lock = lock_contexts();
  const Context* context = find_context(handle);
  if (!context) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
  if (running[handle - kFirstContext].exchange(true)) return ROCPROFILER_STATUS_SUCCESS;
  if (context->samples) set_sampling_running(true);
  if (context->counts) set_counting_running(true);
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_stop_context(Handle handle) {
  const auto lock = lock_contexts();
  const Context* context = find_context(handle);
  if (!context || !running[handle - kFirstContext].exchange(false))
    return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
  if (context->samples) set_sampling_running(false);
  if (context->counts) set_counting_running(false);
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_context_is_active(Handle handle, int* active) {
  *active = find_context(handle) && running[handle - kFirstContext];
  return find_context(handle) ? ROCPROFILER_STATUS_SUCCESS
                              : ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
}

SIM_EXPORT Status rocprofiler_configure_callback_tracing_service(Handle handle, int32_t kind,
                                                                 const int32_t*, size_t,
                                                                 TracingCallback callback,
                                                                 void* data) {
  if (!is_configuring()) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  Context* context = find_context(handle);
  if (!context) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
  context->tracers.push_back({kind, callback, data});
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_query_callback_tracing_kind_operation_name(int32_t kind,
                                                                         int32_t operation,
                                                                         const char** name,
                                                                         uint64_t*) {
  *name =
      kind == ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API ? hip_function_name(operation) : nullptr;
  return *name ? ROCPROFILER_STATUS_SUCCESS : ROCPROFILER_STATUS_ERROR;
}

}  // namespace sim
