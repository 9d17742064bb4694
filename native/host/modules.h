// The program and the libraries that are loaded into this process.
#pragma once

#include <link.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rocnb::host {

// Nothing is unloaded, and the process does not fork, while `visit` runs. It must take no lock.
void for_each_module(const std::function<void(const dl_phdr_info&)>& visit);

// Changes whenever something is loaded or unloaded.
uint64_t modules_version();

struct Module {
  explicit Module(const dl_phdr_info& info);
  bool holds(uintptr_t address) const { return start <= address && address < end; }
  std::string_view file_name() const { return std::string_view(path).substr(path.rfind('/') + 1); }
  // Where its symbols are. Unlike `path` it is absolute, and names no file once that was replaced.
  const std::string& file() const;
  // Part of this profiler, or of one that it runs on.
  bool is_profiler() const;

  std::string path;    // as it was loaded
  uintptr_t bias = 0;  // added to the addresses in its file
  uintptr_t start = UINTPTR_MAX, end = 0;
  uintptr_t unwind_index = 0;

 private:
  mutable std::string file_;
};

class Modules {
 public:
  // True if anything has changed. Never call it under the collector's lock.
  bool refresh();
  const Module* holding(uintptr_t address) const;
  const Module& program() const { return modules_.front(); }
  const Module* named(std::string_view file_name) const;

 private:
  std::vector<Module> modules_;
  uint64_t version_ = 0;
};

}  // namespace rocnb::host
