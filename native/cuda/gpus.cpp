#include "cuda/gpus.h"

#include <atomic>
#include <cstdio>
#include <stdexcept>

namespace rocnb::cuda {
namespace {

constexpr int kSchedulersInSm = 4;

std::atomic<int> waiting_threads;

int count_gpus() {
  int count = 0;
  api().cuDeviceGetCount(&count);
  return count;
}

Gpu describe(int number) {
  const auto attribute = [&](uint32_t which) {
    int value = kUnknown;
    api().cuDeviceGetAttribute(&value, which, number);
    return value;
  };
  char name[256] = "", address[48];
  api().cuDeviceGetName(name, sizeof name, number);
  std::snprintf(
      address, sizeof address, "%04x:%02x:%02x.0", attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
      attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID), attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
  Gpu gpu;
  gpu.vendor = "nvidia";
  gpu.name = name;
  gpu.bus_address = address;
  gpu.arch = "sm_" + std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
             std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  GpuRecord& record = gpu.record;
  record.gpu = number;
  record.compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  record.simds_per_cu = kSchedulersInSm;
  record.wave_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  record.waves_per_simd = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) /
                          record.wave_size / kSchedulersInSm;
  record.lds_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  record.clock_mhz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000;
  record.xcds = record.shader_engines = kUnknown;
  return gpu;
}

}  // namespace

std::vector<Gpu> query_gpus() {
  const OwnWork unseen;
  if (const int32_t error = api().cuInit(0)) {
    const char* cause = "an unknown error";
    api().cuGetErrorString(error, &cause);
    throw std::runtime_error(std::string("The CUDA driver does not start: ") + cause +
                             ". Check nvidia-smi and CUDA_VISIBLE_DEVICES; a process that was "
                             "forked from one that used the GPU must be started with 'spawn'.");
  }
  std::vector<Gpu> gpus;
  for (int number = 0, count = count_gpus(); number < count; ++number)
    gpus.push_back(describe(number));
  return gpus;
}

Contexts primary_contexts() {
  const OwnWork unseen;
  Contexts found;
  for (int number = count_gpus(); number--;) {
    unsigned flags;
    int active = 0;
    CudaContext context;
    api().cuDevicePrimaryCtxGetState(number, &flags, &active);
    if (!active || api().cuDevicePrimaryCtxRetain(&context, number) != 0) continue;
    found.insert(context);
    api().cuDevicePrimaryCtxRelease_v2(number);
  }
  return found;
}

void synchronise(const Contexts& contexts) {
  ++waiting_threads;
  for (const CudaContext context : contexts)
    if (const Current current{context}) api().cuCtxSynchronize();
  --waiting_threads;
}

bool synchronising() { return waiting_threads > 0; }

Current::Current(CudaContext context) : pushed_(api().cuCtxPushCurrent_v2(context) == 0) {}

Current::~Current() {
  CudaContext context;
  if (pushed_) api().cuCtxPopCurrent_v2(&context);
}

}  // namespace rocnb::cuda
