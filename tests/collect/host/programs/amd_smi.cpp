// Stands in for libamd_smi of ROCm 7, with two GPUs in the opposite order to the runtime's.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

struct Gpu {
  uint64_t bus;
  uint32_t busy, power_now, power_average;
  bool has_hotspot;
};
Gpu gpus[] = {{0x20, 22, 0xffff, 222, false}, {0x10, 11, 111, 0xffff, true}};

struct Power {
  uint64_t socket;
  uint32_t now, average;
  uint64_t rest[22];
};

bool has_fault(const char* name) {
  const char* fault = std::getenv("SMI_FAULT");
  return fault && std::string(fault) == name;
}

}  // namespace

extern "C" {

int amdsmi_init(uint64_t flags) {
  std::puts("The real one prints too.");
  std::fflush(stdout);
  return flags != 2 || has_fault("driver") ? 34 : 0;
}

int amdsmi_get_lib_version(uint32_t* version) { return *version = 26, 0; }

int amdsmi_get_socket_handles(uint32_t* count, Gpu** sockets) {
  for (uint32_t socket = 0; sockets && socket < *count; ++socket) sockets[socket] = &gpus[socket];
  return *count = 2, 0;
}

int amdsmi_get_processor_handles(Gpu* socket, uint32_t* count, Gpu** processors) {
  if (processors) *processors = socket;
  return *count = 1, 0;
}

int amdsmi_get_gpu_device_bdf(Gpu* gpu, uint64_t* address) {
  return *address = gpu->bus << 8 | uint64_t(has_fault("elsewhere")) << 16, 0;
}

int amdsmi_get_gpu_activity(Gpu* gpu, uint32_t* usage) {
  if (has_fault("crash")) std::abort();
  return *usage = gpu->busy, 0;
}

int amdsmi_get_gpu_memory_usage(Gpu* gpu, int type, uint64_t* used) {
  return *used = gpu->bus << 32, type;
}

int amdsmi_get_power_info(Gpu* gpu, Power* power) {
  return *power = {1, gpu->power_now, gpu->power_average, {}}, 0;
}

int amdsmi_get_temp_metric(Gpu* gpu, int sensor, int metric, int64_t* celsius) {
  *celsius = sensor == 1 ? 70 : 50;
  return metric != 0 || sensor != gpu->has_hotspot ? 2 : 0;
}
}
