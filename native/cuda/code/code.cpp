#include "cuda/code/code.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace rocnb::cuda {

std::string demangled(const std::string& name) {
  if (name.rfind("_Z", 0) != 0) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(
      ::abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

const Module* Code::meet(const CUpti_ModuleResourceData& loaded, bool sampled) {
  if (!loaded.pCubin) return nullptr;
  std::shared_ptr<Module>& module = modules_[loaded.moduleId];
  if (!module)
    module = std::make_shared<Module>(++code_objects_,
                                      std::string_view(loaded.pCubin, loaded.cubinSize), sampled);
  return module.get();
}

std::vector<std::shared_ptr<Module>> Code::modules() const {
  std::vector<std::shared_ptr<Module>> all;
  for (const auto& [id, module] : modules_) all.push_back(module);
  return all;
}

const SymbolRecord& Code::symbol(Session& session, const CUpti_ActivityKernel9& launch,
                                 const Module* module, bool recorded) {
  const char* name = launch.name ? launch.name : "";
  Kernel*& kernel = by_address_of_name_[name];
  // An address can be used again once its module is unloaded.
  if (!kernel || kernel->name != name || (module && kernel->module && module != kernel->module)) {
    kernel = &kernels_.emplace_back();
    kernel->name = name;
    SymbolRecord& record = kernel->record;
    record.symbol_id = kernels_.size();
    record.offset = record.code_object_id = record.agprs = record.sgprs = kUnknown;
    record.vgprs = launch.registersPerThread;
    record.lds_bytes = launch.staticSharedMemory;
    record.scratch_bytes = kUnknown;
  }
  const bool news = (module && !kernel->module) || (recorded && !kernel->recorded);
  if (module) kernel->module = module;
  kernel->recorded |= recorded;
  if (news && kernel->recorded) describe(session, *kernel);
  return kernel->record;
}

// A later record of a symbol replaces an earlier one.
void Code::describe(Session& session, Kernel& kernel) {
  SymbolRecord& record = kernel.record;
  if (!kernel.name.empty()) record.name = session.store().intern(demangled(kernel.name));
  if (kernel.module) {
    record.code_object_id = kernel.module->number;
    record.code_hash = session.store().intern(kernel.module->hash);
    const Module::Function function = kernel.module->function(kernel.name);
    record.offset = function.start;
    record.scratch_bytes = function.stack_bytes;
  }
  session.store().add(record);
}

Code::Kernel* Code::owner(const Module* module, int32_t era, std::string_view function) {
  // A kernel's own copy of a device function is named "$kernel$function".
  if (!function.empty() && function.front() == '$')
    function = function.substr(1, function.find('$', 1) - 1);
  Kernel* from_graph = nullptr;
  std::vector<Kernel*> neighbours;
  for (Kernel& kernel : kernels_) {
    if (!kernel.recorded) continue;
    const bool inside = module && kernel.module && kernel.module->crc == module->crc &&
                        era <= kernel.module->last_era;
    if (kernel.name == function && inside) return &kernel;
    if (kernel.name == function && !kernel.module) from_graph = &kernel;
    if (inside) neighbours.push_back(&kernel);
  }
  return from_graph ? from_graph : neighbours.size() == 1 ? neighbours.front() : nullptr;
}

void Code::unload(uint32_t module_id) {
  const auto module = modules_.find(module_id);
  if (module != modules_.end()) module->second->last_era = era_++;
}

Place Code::place(Session& session, int32_t era, uint64_t crc, const std::string& function) {
  const Module* module = nullptr;
  for (const auto& [id, candidate] : modules_)
    if (candidate->crc == crc && (!module || era <= candidate->last_era)) module = candidate.get();
  if (module && era > module->last_era) {
    session.note(
        "Some samples have no kernel, because their code took the place of a module that was "
        "unloaded, and CUPTI mistakes it for that one. Profile it in a cell of its own.");
    return {kUnknown, kUnknown, 0};
  }
  Kernel* kernel = owner(module, era, function);
  // Cubins that differ only in their lines have one CRC.
  if (kernel && kernel->module) module = kernel->module;
  const int32_t symbol_id = kernel ? kernel->record.symbol_id : kUnknown;
  const int64_t start = module ? module->function(function).start : kUnknown;
  if (start == kUnknown) {
    session.note(
        "Some kernels have samples but no instructions or source lines, because they ran only "
        "inside graphs, and their code was not found. Launch each once outside its graph too.");
    return {symbol_id, ++code_objects_, 0};
  }
  if (kernel && !kernel->module) {
    kernel->module = module;
    describe(session, *kernel);
  }
  session.keep_image(module->hash, {module->shared_from_this(), &module->image});
  return {symbol_id, module->number, start};
}

}  // namespace rocnb::cuda
