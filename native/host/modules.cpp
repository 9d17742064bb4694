#include "host/modules.h"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

namespace rocnb::host {
namespace {

// A child that is forked during dl_iterate_phdr inherits the loader's lock, held for ever.
std::mutex iterating;
const int fork_handlers = pthread_atfork([] { iterating.lock(); }, [] { iterating.unlock(); },
                                         [] { iterating.unlock(); });

std::string program_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/thread-self/exe", ignored);
}

}  // namespace

void for_each_module(const std::function<void(const dl_phdr_info&)>& visit) {
  using Visit = std::remove_reference_t<decltype(visit)>;
  const std::lock_guard lock(iterating);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        (*static_cast<Visit*>(data))(*info);
        return 0;
      },
      const_cast<void*>(static_cast<const void*>(&visit)));
}

uint64_t modules_version() {
  uint64_t version = 0;
  const std::lock_guard lock(iterating);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        *static_cast<uint64_t*>(data) = info->dlpi_adds + info->dlpi_subs;
        return 1;
      },
      &version);
  return version;
}

Module::Module(const dl_phdr_info& info)
    : path(*info.dlpi_name ? info.dlpi_name : program_path()), bias(info.dlpi_addr) {
  for (auto* header = info.dlpi_phdr; header < info.dlpi_phdr + info.dlpi_phnum; ++header) {
    if (header->p_type == PT_GNU_EH_FRAME) unwind_index = bias + header->p_vaddr;
    if (header->p_type != PT_LOAD) continue;
    start = std::min<uintptr_t>(start, bias + header->p_vaddr);
    end = std::max<uintptr_t>(end, bias + header->p_vaddr + header->p_memsz);
  }
}

// Each line is "first-last ... /file", and ends in " (deleted)" for one that was replaced.
const std::string& Module::file() const {
  if (!file_.empty()) return file_;
  std::ifstream mappings("/proc/thread-self/maps");
  for (std::string line; std::getline(mappings, line);) {
    if (std::strtoull(&line[line.find('-') + 1], nullptr, 16) <= start) continue;
    const size_t name = line.find('/');
    if (name != line.npos && std::strtoull(line.c_str(), nullptr, 16) <= start)
      return file_ = line.substr(name);
    break;
  }
  return file_ = path;
}

bool Module::is_profiler() const {
  for (const char* prefix : {"librocnb_", "librocprofiler-", "libcupti", "libmcount"})
    if (!file_name().find(prefix)) return true;
  return path.find("/rocnb/_native.") != path.npos;
}

bool Modules::refresh() {
  const uint64_t version = modules_version();
  if (version == version_) return false;
  version_ = version;
  modules_.clear();
  for_each_module([&](const dl_phdr_info& info) { modules_.emplace_back(info); });
  return true;
}

const Module* Modules::holding(uintptr_t address) const {
  for (const Module& module : modules_)
    if (module.holds(address)) return &module;
  return nullptr;
}

const Module* Modules::named(std::string_view file_name) const {
  for (const Module& module : modules_)
    if (module.file_name() == file_name) return &module;
  return nullptr;
}

}  // namespace rocnb::host
