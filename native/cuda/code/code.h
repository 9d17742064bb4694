// The modules and kernels that one session has met.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/session/session.h"
#include "cuda/code/module.h"
#include "cuda/libraries.h"

namespace rocnb::cuda {

// As torch.profiler spells it, which for lambdas is not LLVM's way.
std::string demangled(const std::string& name);

// Where the samples of one function belong.
struct Place {
  int32_t symbol_id, code_object_id;
  int64_t start;
};

// Only under the collector's lock.
class Code {
 public:
  const Module* meet(const CUpti_ModuleResourceData& loaded, bool sampled);
  // They must be read before their kernels' records are added, and before they are unloaded.
  std::vector<std::shared_ptr<Module>> modules() const;

  // CUPTI names no module for the kernels of a graph. A launch outside it may supply that, or
  // else a sample: see earlier_code.h.
  const SymbolRecord& symbol(Session& session, const CUpti_ActivityKernel9& launch,
                             const Module* module, bool recorded);
  // Each unload begins a new era. CUPTI goes on naming the old code for its addresses.
  int32_t era() const { return era_; }
  void unload(uint32_t module_id);
  // Also gives the session the function's cubin.
  Place place(Session& session, int32_t era, uint64_t crc, const std::string& function);

 private:
  struct Kernel {
    SymbolRecord record;
    std::string name;
    const Module* module = nullptr;
    bool recorded = false;
  };

  Kernel* owner(const Module* module, int32_t era, std::string_view function);
  static void describe(Session& session, Kernel& kernel);

  std::map<uint32_t, std::shared_ptr<Module>> modules_;
  std::deque<Kernel> kernels_;
  // Each loaded function has a name of its own, which tells variants apart even in a graph.
  std::unordered_map<const char*, Kernel*> by_address_of_name_;
  int32_t code_objects_ = 0, era_ = 0;
};

}  // namespace rocnb::cuda
