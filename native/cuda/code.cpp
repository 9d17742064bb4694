#include "cuda/code.h"

#include <elf.h>

#include <cstring>

namespace rocnb::cuda {
namespace {

// Zeros, if it lies past the end.
template <typename Entry>
Entry read(const std::string& image, uint64_t table, uint64_t index = 0) {
  Entry entry{};
  const uint64_t offset = table + index * sizeof entry;
  if (offset < image.size() && sizeof entry <= image.size() - offset)
    std::memcpy(&entry, &image[offset], sizeof entry);
  return entry;
}

}  // namespace

Module::Module(std::string_view cubin, bool sampled)
    : hash(std::to_string(std::hash<std::string_view>{}(cubin)) + "-" +
           std::to_string(cubin.size())) {
  if (!sampled) return;
  image = cubin;
  CUpti_GetCubinCrcParams query{sizeof query, cubin.size(), cubin.data(), 0};
  api().cuptiGetCubinCrc(&query);
  crc = query.cubinCrc;
}

int64_t Module::start_of(std::string_view function) const {
  const auto header = read<Elf64_Ehdr>(image, 0);
  const auto section = [&](size_t index) { return read<Elf64_Shdr>(image, header.e_shoff, index); };
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto table = section(index);
    if (table.sh_type != SHT_SYMTAB) continue;
    const uint64_t names = section(table.sh_link).sh_offset;
    for (size_t row = 0; row < table.sh_size / sizeof(Elf64_Sym); ++row) {
      const auto symbol = read<Elf64_Sym>(image, table.sh_offset, row);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          names + symbol.st_name < image.size() && function == &image[names + symbol.st_name])
        return section(symbol.st_shndx).sh_offset + symbol.st_value;
    }
  }
  return kUnknown;
}

const Module* Code::module(uint32_t id) const {
  const auto found = modules_.find(id);
  return found == modules_.end() ? nullptr : &found->second;
}

const Module* Code::add(uint32_t id, Module module) {
  module.number = ++code_objects_;
  return &modules_.try_emplace(id, std::move(module)).first->second;
}

int32_t Code::symbol_id(Session& session, const CUpti_ActivityKernel9& launch, const Module* module,
                        bool recorded) {
  if (!launch.name) return kUnknown;
  Kernel*& kernel = by_address_of_name_[launch.name];
  // An address can be used again once its module is unloaded.
  if (!kernel || kernel->name != launch.name ||
      (module && kernel->module && module != kernel->module)) {
    kernel = &kernels_.emplace_back();
    kernel->name = launch.name;
    SymbolRecord& record = kernel->record;
    record.symbol_id = kernels_.size();
    record.offset = record.code_object_id = record.agprs = record.sgprs = kUnknown;
    record.vgprs = launch.registersPerThread;
    record.lds_bytes = launch.staticSharedMemory;
    record.scratch_bytes = launch.localMemoryPerThread;
  }
  const bool news = (module && !kernel->module) || (recorded && !kernel->recorded);
  if (module) kernel->module = module;
  kernel->recorded |= recorded;
  if (news && kernel->recorded) describe(session, *kernel);
  return kernel->record.symbol_id;
}

// A later record of a symbol replaces an earlier one.
void Code::describe(Session& session, Kernel& kernel) {
  SymbolRecord& record = kernel.record;
  record.name = session.store().intern(kernel.name);
  if (kernel.module) {
    record.code_object_id = kernel.module->number;
    record.code_hash = session.store().intern(kernel.module->hash);
    record.offset = kernel.module->start_of(kernel.name);
  }
  session.store().add(record);
}

Code::Kernel* Code::owner(const Module* module, std::string_view function) {
  // A kernel's own copy of a device function is named "$kernel$function".
  if (!function.empty() && function.front() == '$')
    function = function.substr(1, function.find('$', 1) - 1);
  Kernel* from_graph = nullptr;
  std::vector<Kernel*> neighbours;
  for (Kernel& kernel : kernels_) {
    if (!kernel.recorded) continue;
    const bool inside = module && kernel.module && kernel.module->crc == module->crc;
    if (kernel.name == function && inside) return &kernel;
    if (kernel.name == function && !kernel.module) from_graph = &kernel;
    if (inside) neighbours.push_back(&kernel);
  }
  return from_graph ? from_graph : neighbours.size() == 1 ? neighbours.front() : nullptr;
}

Place Code::place(Session& session, uint64_t crc, const std::string& function) {
  static const auto* image_bytes = new std::string("image_bytes 1");
  const Module* module = nullptr;
  for (const auto& [id, candidate] : modules_)
    if (candidate.crc == crc) module = &candidate;
  Kernel* kernel = owner(module, function);
  const int32_t symbol_id = kernel ? kernel->record.symbol_id : kUnknown;
  const int64_t start = module ? module->start_of(function) : kUnknown;
  if (start == kUnknown) {
    session.note(
        "Some kernels have samples but no instructions or source lines, because they ran only "
        "inside graphs, whose code CUPTI does not give. Launch each once outside its graph too.");
    return {symbol_id, ++code_objects_, 0};
  }
  if (kernel && !kernel->module) {
    kernel->module = module;
    describe(session, *kernel);
  }
  if (given_images_.insert(module->hash).second) {
    Store& store = session.store();
    store.add_bytes(*image_bytes, module->image.data(), module->image.size());
    store.add(ImageRecord{int64_t(module->image.size()), store.intern(module->hash)});
  }
  return {symbol_id, (kernel ? kernel->module : module)->number, start};
}

}  // namespace rocnb::cuda
