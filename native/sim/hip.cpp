// The few HIP calls that rocnb and its examples make. Device memory is host memory.
#include <unistd.h>
#include <array>
#include <utility>

#include <cstring>
#include <iterator>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "sim/config.h"
#include "sim/sdk/sdk.h"

namespace sim {
namespace {

enum Error {
  kOk,
  kInvalidValue,
  kOutOfMemory,
  kNotInitialised,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kNotFound = 500
};

const char* const kFunctions[] = {"hipInit",
                                  "hipGetDeviceCount",
                                  "hipGetDevice",
                                  "hipSetDevice",
                                  "hipDevicePrimaryCtxGetState",
                                  "hipDeviceSynchronize",
                                  "hipMalloc",
                                  "hipFree",
                                  "hipMemcpy",
                                  "hipModuleLoadData",
                                  "hipModuleUnload",
                                  "hipModuleGetFunction",
                                  "hipModuleLaunchKernel",
                                  "hipStreamCreate",
                                  "hipStreamSynchronize",
                                  "hipStreamBeginCapture",
                                  "hipStreamEndCapture",
                                  "hipGraphInstantiate",
                                  "hipGraphLaunch"};

using Graph = std::vector<Launch>;

struct Stream {
  int gpu;
  Queue* queue;
  std::unique_ptr<Graph> capturing;
};

std::mutex streams_mutex;
auto& streams = *new std::vector<Stream*>;
auto& null_streams = *new std::vector<Stream*>(gpu_count());
thread_local int current_gpu;

// Needs streams_mutex.
Stream* create_stream() {
  return streams.emplace_back(new Stream{current_gpu, create_queue(current_gpu), {}});
}

Stream& resolve(Stream* stream) {
  if (stream) return *stream;
  const std::lock_guard lock(streams_mutex);
  if (!null_streams[current_gpu]) null_streams[current_gpu] = create_stream();
  return *null_streams[current_gpu];
}

std::vector<Stream*> streams_on(int gpu) {
  const std::lock_guard lock(streams_mutex);
  std::vector<Stream*> found;
  for (Stream* stream : streams)
    if (stream->gpu == gpu) found.push_back(stream);
  return found;
}

// The first arguments of the next call, for those that a profiler reads.
thread_local std::array<uint64_t, 4> next_arguments;

template <typename... Argument>
void pass(Argument... arguments) {
  next_arguments = {uint64_t(arguments)...};
}

template <typename Body>
int traced_call(std::string_view name, Stream* stream, Body body) {
  const auto arguments = std::exchange(next_arguments, {});
  static const pid_t owner = getpid();
  if (getpid() != owner) return kNotInitialised;  // as in HIP, a forked child has no GPU
  start_runtime(kHip);
  start_runtime(kHsa);
  Event event(kHip, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API);
  if (!event.wanted()) return body();
  int32_t operation = 0;
  while (kFunctions[operation] != name) ++operation;
  uint64_t payload[16] = {sizeof payload};
  std::copy(arguments.begin(), arguments.end(), payload + 1);
  for (const StreamArgument& argument : kStreamArguments)
    if (argument.function == name)
      payload[argument.offset / 8] = reinterpret_cast<uint64_t>(stream);
  event.report(operation, ROCPROFILER_CALLBACK_PHASE_ENTER, payload);
  const int result = body();
  event.report(operation, ROCPROFILER_CALLBACK_PHASE_EXIT, payload);
  return result;
}

template <typename Action>
int succeeding_call(std::string_view name, Action action, Stream* stream = nullptr) {
  return traced_call(name, stream, [&] {
    action();
    return kOk;
  });
}

}  // namespace

const char* hip_function_name(int32_t operation) {
  return size_t(operation) < std::size(kFunctions) ? kFunctions[operation] : nullptr;
}

SIM_EXPORT const char* hipGetErrorString(int error) {
  switch (error) {
    case kOutOfMemory:
      return "out of memory";
    case kNotInitialised:
      return "initialization error";
    case kInvalidDevice:
      return "invalid device ordinal";
    case kInvalidImage:
      return "device kernel image is invalid";
    case kNotFound:
      return "named symbol not found";
    default:
      return "invalid argument";
  }
}

SIM_EXPORT int hipInit(unsigned) {
  return succeeding_call(__func__, [] {});
}

SIM_EXPORT int hipGetDeviceCount(int* count) {
  return succeeding_call(__func__, [&] { *count = gpu_count(); });
}

SIM_EXPORT int hipGetDevice(int* gpu) {
  return succeeding_call(__func__, [&] { *gpu = current_gpu; });
}

SIM_EXPORT int hipSetDevice(int gpu) {
  return traced_call(__func__, nullptr, [&] {
    if (gpu < 0 || gpu >= gpu_count()) return kInvalidDevice;
    current_gpu = gpu;
    return kOk;
  });
}

SIM_EXPORT int hipDevicePrimaryCtxGetState(int gpu, unsigned* flags, int* active) {
  return succeeding_call(__func__, [&] {
    *flags = 0;
    *active = !streams_on(gpu).empty();
  });
}

SIM_EXPORT int hipDeviceSynchronize() {
  return succeeding_call(__func__, [] {
    for (Stream* stream : streams_on(current_gpu)) wait_until_idle(*stream->queue);
  });
}

constexpr size_t kAlignment = 256;

SIM_EXPORT int hipMalloc(void** memory, size_t bytes) {
  pass(memory, bytes);
  return traced_call(__func__, nullptr, [&] {
    // Aligned as a GPU's is, since access patterns count the fetches from real addresses.
    void* block = bytes <= SIZE_MAX - kAlignment ? std::calloc(bytes + kAlignment, 1) : nullptr;
    *memory = nullptr;
    if (!block) return kOutOfMemory;
    *memory = reinterpret_cast<void*>((uintptr_t(block) + kAlignment) / kAlignment * kAlignment);
    static_cast<void**>(*memory)[-1] = block;
    return kOk;
  });
}

SIM_EXPORT int hipFree(void* memory) {
  pass(memory);
  return succeeding_call(__func__, [&] {
    if (memory) std::free(static_cast<void**>(memory)[-1]);
  });
}

SIM_EXPORT int hipMemcpy(void* to, const void* from, size_t bytes, int kind) {
  return succeeding_call(__func__, [&] {
    const int32_t direction = kind + 1;  // the SDK counts from 1
    const bool to_gpu = kind & 1, from_gpu = kind & 2;
    Event event(kHsa, ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY);
    rocprofiler_callback_tracing_memory_copy_data_t copy{sizeof copy,
                                                         0,
                                                         0,
                                                         agent_of(to_gpu ? current_gpu : -1),
                                                         agent_of(from_gpu ? current_gpu : -1),
                                                         bytes};
    event.report(direction, ROCPROFILER_CALLBACK_PHASE_ENTER, &copy);
    Queue& queue = *resolve(nullptr).queue;
    submit_copy(queue, bytes, [=](uint64_t start_ns, uint64_t end_ns) mutable {
      copy.start_timestamp = start_ns;
      copy.end_timestamp = end_ns;
      event.report(direction, ROCPROFILER_CALLBACK_PHASE_EXIT, &copy);
    });
    std::memmove(to, from, bytes);
    wait_until_idle(queue);
  });
}

SIM_EXPORT int hipModuleLoadData(Module** module, const void* image) {
  return traced_call(__func__, nullptr, [&] {
    if (!(*module = load_code(image, current_gpu))) return kInvalidImage;
    report_module(**module, image, true);
    return kOk;
  });
}

SIM_EXPORT int hipModuleUnload(Module* module) {
  return succeeding_call(__func__, [&] {
    report_module(*module, nullptr, false);
    unload_code(module);
  });
}

SIM_EXPORT int hipModuleGetFunction(const std::shared_ptr<const Kernel>** function, Module* module,
                                    const char* name) {
  return traced_call(__func__, nullptr, [&] {
    for (const auto& kernel : module->kernels) {
      if (kernel->name != name) continue;
      *function = &kernel;
      return kOk;
    }
    return kNotFound;
  });
}

SIM_EXPORT int hipModuleLaunchKernel(const std::shared_ptr<const Kernel>* function,
                                     unsigned groups_x, unsigned groups_y, unsigned groups_z,
                                     unsigned x, unsigned y, unsigned z, unsigned lds_bytes,
                                     Stream* handle, void** values, void**) {
  pass(function, groups_x | uint64_t{groups_y} << 32, groups_z | uint64_t{x} << 32,
       y | uint64_t{z} << 32);
  return traced_call(__func__, handle, [&] {
    Launch launch{*function, {groups_x, groups_y, groups_z}, {x, y, z}, lds_bytes, 0, {}};
    if (values) {
      std::string bytes(launch.kernel->argument_bytes, '\0');
      for (const auto& [offset, size] : launch.kernel->arguments)
        bytes.replace(offset, size, static_cast<const char*>(*values++), size);
      launch.arguments = std::make_shared<const std::string>(std::move(bytes));
      // As under HIP, the next launches' arguments lie elsewhere.
      static thread_local std::array<std::shared_ptr<const std::string>, 64> recent;
      static thread_local size_t launches;
      recent[launches++ % recent.size()] = launch.arguments;
    }
    const uint64_t threads = uint64_t{x} * y * z;
    if (!launch.group_count() || !threads || threads > 1024) return kInvalidValue;
    Stream& stream = resolve(handle);
    if (stream.gpu != launch.kernel->gpu) return kInvalidDevice;
    if (stream.capturing)
      stream.capturing->push_back(launch);
    else
      submit(*stream.queue, {launch});
    return kOk;
  });
}

SIM_EXPORT int hipStreamCreate(Stream** stream) {
  return succeeding_call(__func__, [&] {
    const std::lock_guard lock(streams_mutex);
    *stream = create_stream();
  });
}

SIM_EXPORT int hipStreamSynchronize(Stream* stream) {
  return succeeding_call(__func__, [&] { wait_until_idle(*resolve(stream).queue); });
}

SIM_EXPORT int hipStreamBeginCapture(Stream* stream, int) {
  return succeeding_call(__func__, [&] { resolve(stream).capturing = std::make_unique<Graph>(); });
}

SIM_EXPORT int hipStreamEndCapture(Stream* stream, Graph** graph) {
  pass(stream, graph);
  return succeeding_call(__func__, [&] { *graph = resolve(stream).capturing.release(); });
}

SIM_EXPORT int hipGraphInstantiate(Graph** runnable, Graph* graph, void*, char*, size_t) {
  pass(runnable, graph);
  return succeeding_call(__func__, [&] { *runnable = graph; });
}

SIM_EXPORT int hipGraphLaunch(Graph* graph, Stream* stream) {
  pass(graph);
  const auto replay = [&] { submit(*resolve(stream).queue, *graph); };
  return succeeding_call(__func__, replay, stream);
}

}  // namespace sim
