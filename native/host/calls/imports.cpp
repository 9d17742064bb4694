#include "host/calls/imports.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace rocnb::host {
namespace {

bool is_import(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
         type == R_AARCH64_GLOB_DAT;
}

const ElfW(Phdr) * segment(const dl_phdr_info& info, uint32_t type) {
  for (auto* header = info.dlpi_phdr; header < info.dlpi_phdr + info.dlpi_phnum; ++header)
    if (header->p_type == type) return header;
  return nullptr;
}

// Other threads call through the slot meanwhile.
void write_slot(const dl_phdr_info& info, uintptr_t slot, uintptr_t value) {
  const uintptr_t page_size = sysconf(_SC_PAGESIZE), page = slot / page_size * page_size;
  const auto* sealed = segment(info, PT_GNU_RELRO);
  const uintptr_t first = sealed ? info.dlpi_addr + sealed->p_vaddr : 0;
  const bool read_only = sealed && slot >= first && page + page_size <= first + sealed->p_memsz;
  if (read_only && mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE))
    return;
  __atomic_store_n(reinterpret_cast<uintptr_t*>(slot), value, __ATOMIC_RELEASE);
  if (read_only) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
}

void redirect_module(const dl_phdr_info& info, const Redirect& redirect) {
  const auto* dynamic = segment(info, PT_DYNAMIC);
  if (!dynamic) return;
  const Module module(info);
  std::array<uintptr_t, DT_JMPREL + 1> values{};
  for (auto* entry = reinterpret_cast<ElfW(Dyn)*>(module.bias + dynamic->p_vaddr); entry->d_tag;
       ++entry)
    if (size_t(entry->d_tag) < values.size()) values[entry->d_tag] = entry->d_un.d_val;
  // The loader has added the bias to these, except where they are read-only.
  const auto address = [&](int tag) {
    return values[tag] + !module.holds(values[tag]) * module.bias;
  };
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(address(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
  for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    const auto* first = reinterpret_cast<const ElfW(Rela)*>(address(table));
    for (auto* entry = first; entry < first + values[size] / sizeof *entry; ++entry) {
      if (!is_import(*entry)) continue;
      const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(entry->r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const uintptr_t slot = module.bias + entry->r_offset;
      const uintptr_t current =
          __atomic_load_n(reinterpret_cast<uintptr_t*>(slot), __ATOMIC_RELAXED);
      const uintptr_t wanted =
          current ? redirect(module, names + symbol.st_name, slot, current) : 0;
      if (wanted != current) write_slot(info, slot, wanted);
    }
  }
}

}  // namespace

uint64_t redirect_imports(const Redirect& redirect) {
  // A library is listed before it is relocated. dladdr waits for a load that is under way, and
  // any load after that changes the version.
  for (;;) {
    const uint64_t version = modules_version();
    Dl_info unused;
    dladdr(reinterpret_cast<void*>(&is_import), &unused);
    bool settled = true;
    for_each_module([&](const dl_phdr_info& info) {
      settled &= info.dlpi_adds + info.dlpi_subs == version;
      if (settled) redirect_module(info, redirect);
    });
    if (settled) return version;
  }
}

}  // namespace rocnb::host
