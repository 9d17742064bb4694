// GPUs, code objects and kernels. They outlive sessions: code is loaded once and launched later.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/compiled.h"
#include "collector/store/records.h"

namespace rocnb {

struct Gpu {
  GpuRecord record;  // its Text fields are filled for each session from those below
  std::string name, arch, vendor, bus_address, sampling_method, sampling_problem;
};

std::string code_hash(std::string_view image);

struct Image : std::enable_shared_from_this<Image> {
  explicit Image(std::string contents);
  // Null if the image does not describe this kernel. Call it under the collector's lock.
  const CompiledRecord* compiled(std::string_view descriptor_name) const;

  std::string bytes;
  std::string hash;

 private:
  mutable std::optional<CompiledKernels> compiled_;  // read when a profile first needs it
};

struct Symbol {
  SymbolRecord record;
  std::string name;
  uint32_t argument_bytes = 0;
};

class Catalog {
 public:
  std::vector<Gpu> gpus;

  // Equal images, as on several GPUs, are held once. `image` is null if it could not be read.
  void load(int32_t code_object_id, std::shared_ptr<const Image> image);
  void unload(int32_t code_object_id);
  void add(Symbol symbol);

  const Symbol* symbol(int32_t symbol_id) const;
  const Image* image(int32_t code_object_id) const;
  // The last kernel that starts at or before `offset`, or kUnknown.
  int32_t symbol_at(int32_t code_object_id, int64_t offset) const;

 private:
  struct CodeObject {
    std::shared_ptr<const Image> image;
    std::multimap<int64_t, int32_t> symbols_by_offset;
  };
  std::unordered_map<int32_t, CodeObject> code_objects_;
  std::unordered_map<int32_t, Symbol> symbols_;
};

}  // namespace rocnb
