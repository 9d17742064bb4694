// ROCr's version, agents, event thread and loader.
#include <elf.h>
#include <cstring>

#include <map>
#include <mutex>
#include <string>

#include "sim/config.h"
#include "sim/sdk/sdk.h"

namespace sim {
namespace {

constexpr uint64_t kFirstLoadBase = 0x7f0000000000;

std::mutex loading;
struct LoadedImage {
  std::string_view stored;  // in the program's memory, which it may free
  std::string segments;     // each at its address
};
auto& images = *new std::map<uint64_t, LoadedImage>;  // by load base, which is also the handle

LoadedImage loaded_image(std::string_view stored) {
  LoadedImage image{stored, {}};
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(stored.data());
  for (int number = 0; number < header.e_phnum; ++number) {
    const auto& own = reinterpret_cast<const Elf64_Phdr*>(stored.data() + header.e_phoff)[number];
    if (own.p_type != PT_LOAD) continue;
    image.segments.resize(own.p_vaddr);
    image.segments += stored.substr(own.p_offset, own.p_filesz);
  }
  return image;
}

int32_t query_host_address(const void* base, const void** address) {
  const std::lock_guard lock(loading);
  const auto found = images.find(reinterpret_cast<uint64_t>(base));
  if (found == images.end()) return HSA_STATUS_ERROR;
  *address = found->second.segments.data();
  return HSA_STATUS_SUCCESS;
}

int32_t iterate_executables(VisitHandle visit, void* data) {
  const std::lock_guard lock(loading);
  for (const auto& [base, image] : images)
    if (const int32_t status = visit(base, data)) return status;
  return HSA_STATUS_SUCCESS;
}

int32_t iterate_code_objects(HsaHandle executable, VisitCodeObject visit, void* data) {
  return visit(executable, executable, data);
}

int32_t get_code_object_info(HsaHandle base, int32_t attribute, void* value) {
  const std::string_view image = images.at(base).stored;
  const std::map<int32_t, uint64_t> numbers{
      {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE, base},
      {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE, kLoadSize},
      {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE, image.size()},
      {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE,
       reinterpret_cast<uint64_t>(image.data())}};
  if (!numbers.count(attribute)) return HSA_STATUS_ERROR;
  *static_cast<uint64_t*>(value) = numbers.at(attribute);
  return HSA_STATUS_SUCCESS;
}

}  // namespace

Module* load_code(const void* image, int gpu) {
  const std::lock_guard lock(loading);
  uint64_t base = kFirstLoadBase;
  while (images.count(base)) base += kLoadSize;
  Module* module = load_module(image, gpu, base).release();
  if (module) images[base] = loaded_image({static_cast<const char*>(image), module->image_bytes});
  return module;
}

void unload_code(Module* module) {
  const std::lock_guard lock(loading);
  images.erase(module->load_base);
  delete module;
}

SIM_EXPORT int32_t hsa_system_get_info(int32_t, void* minor_version) {
  if (!has_started(kHsa)) return HSA_STATUS_ERROR;
  *static_cast<uint16_t*>(minor_version) = number_setting("rocr", is_sdk_of_2026() ? 21 : 18);
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_system_get_major_extension_table(uint16_t, uint16_t, size_t, void* table) {
  *static_cast<hsa_ven_amd_loader_1_03_pfn_t*>(table) = {
      query_host_address, {}, iterate_code_objects, get_code_object_info, {}, iterate_executables};
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_iterate_agents(VisitHandle visit, void* data) {
  for (int gpu = -1; gpu < gpu_count(); ++gpu) visit(rocr_agent(gpu), data);
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_agent_get_info(HsaHandle agent, int32_t, void* id) {
  *static_cast<uint32_t*>(id) = driver_id(agent - rocr_agent(0));
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_amd_async_function(AsyncFunction task, void* data) {
  run_later(0, [=] { task(data); });
  return HSA_STATUS_SUCCESS;
}

// The event thread here waits for no signals, and so cannot spin on them.
SIM_EXPORT int32_t hsa_signal_create(int64_t, uint32_t, const HsaHandle*, HsaHandle*) {
  return HSA_STATUS_ERROR;
}

SIM_EXPORT int32_t hsa_amd_signal_async_handler(HsaHandle, int32_t, int64_t, SignalHandler, void*) {
  return HSA_STATUS_ERROR;
}

}  // namespace sim
