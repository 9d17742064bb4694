// The inside of the simulated rocprofiler-sdk, as the simulated runtimes call it.
#pragma once

#include <cstdint>
#include <vector>

#include "abi/rocprofiler.h"
#include "sim/hardware/code.h"
#include "sim/rocr/queues.h"

namespace sim {

enum Runtime { kHip, kHsa, kRoctx, kRuntimeCount };

// Announces a runtime on its first call, as rocprofiler-register does.
void start_runtime(Runtime runtime);
// False if the runtime started before any tool was visible: its events are then lost.
bool is_traced(Runtime runtime);
bool has_started(Runtime runtime);

struct Tracer {
  int32_t kind;
  TracingCallback callback;
  void* data;
};

struct Context {
  std::vector<Tracer> tracers;
  bool samples = false;
  bool counts = false;
};

Handle agent_of(int gpu);
bool is_configuring();
Context* find_context(Handle handle);

// One traced event. Its phases go to the contexts that were running when it began.
class Event {
 public:
  Event(Runtime runtime, int32_t kind);
  bool wanted() const { return !listeners_.empty(); }
  void report(int32_t operation, int32_t phase, void* payload);

 private:
  int32_t kind_;
  uint64_t correlation_id_ = 0;
  std::vector<std::pair<Tracer, uint64_t>> listeners_;
};

// ROCr's loader. It gives the lowest free address, and so uses each one again.
Module* load_code(const void* image, int gpu);
void unload_code(Module* module);

void report_module(const Module& module, const void* image, bool loading);
// Takes the SDK's copy of ROCr's table, and puts its own entries there.
void adopt_hsa_table(HsaApiTable& table);
// Whether a context needs intercept queues.
bool samples_or_counts();
void set_sampling_running(bool running);
void set_counting_running(bool running);
// Asks the tool which counters to read, and has them reported when the launch completes.
void count_launch(Launch& launch, const rocprofiler_kernel_dispatch_info_t& info);
const char* hip_function_name(int32_t operation);

}  // namespace sim
