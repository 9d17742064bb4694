#include "rocm/code/code_objects.h"

#include <atomic>
#include <memory>
#include <string>
#include <unordered_map>

#include "collector/collector.h"
#include "rocm/code/addresses.h"
#include "rocm/code/image.h"

namespace rocnb::rocm {
namespace {

using Load = rocprofiler_callback_tracing_code_object_load_data_t;
using KernelSymbol = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

std::atomic<bool> loaded;
// By code object id. Guarded by the collector's lock.
auto& load_bases = *new std::unordered_map<uint64_t, uint64_t>;

void on_load(const Load& load, bool loading) {
  // The image is copied during the callback: a JIT frees its buffer, and a file may be rebuilt.
  const auto from_memory = [&] {
    if (load.storage_type != ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY) return std::string();
    return std::string(reinterpret_cast<const char*>(load.memory_base), load.memory_size);
  };
  auto image = loading ? copy_image(load.uri ? load.uri : "", from_memory) : nullptr;
  if (loading)
    code_addresses().load(load.code_object_id, load.load_base, load.load_size);
  else
    code_addresses().unload(load.load_base);
  const collector::Lock lock;
  if (loading) {
    load_bases[load.code_object_id] = load.load_base;
    lock.catalog().load(load.code_object_id, std::move(image));
    loaded = true;
  } else {
    load_bases.erase(load.code_object_id);
    lock.catalog().unload(load.code_object_id);
  }
}

void on_symbol(const KernelSymbol& kernel) {
  if (!kernel.kernel_name) return;
  Symbol symbol{{}, kernel.kernel_name, kernel.kernarg_segment_size};
  symbol.record.symbol_id = kernel.kernel_id;
  symbol.record.code_object_id = kernel.code_object_id;
  symbol.record.vgprs = kernel.arch_vgpr_count;
  symbol.record.agprs = kernel.accum_vgpr_count;
  symbol.record.sgprs = kernel.sgpr_count;
  symbol.record.lds_bytes = kernel.group_segment_size;
  symbol.record.scratch_bytes = kernel.private_segment_size;
  const collector::Lock lock;
  // The entry offset counts from the kernel's descriptor, not from the code object.
  symbol.record.offset = kernel.kernel_object + kernel.kernel_code_entry_byte_offset -
                         load_bases[kernel.code_object_id];
  lock.catalog().add(std::move(symbol));
}

void on_code_object(rocprofiler_callback_tracing_record_t record, uint64_t*, void*) try {
  const bool loading = record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
  since_last_call().loaded_code |= loading && current_call().correlation_id != kUnknown;
  if (record.operation == ROCPROFILER_CODE_OBJECT_LOAD && has_size<Load>(record.payload))
    on_load(*static_cast<const Load*>(record.payload), loading);
  if (record.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER && loading &&
      has_size<KernelSymbol>(record.payload))
    on_symbol(*static_cast<const KernelSymbol*>(record.payload));
} catch (const std::bad_alloc&) {
  // Its kernels then show without a name or a listing, and the profile says so.
}

}  // namespace

void trace_code_objects(Handle context) {
  // Without a list of operations, the SDK would also track every host function.
  const int32_t operations[] = {ROCPROFILER_CODE_OBJECT_LOAD,
                                ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER};
  check(sdk().configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT,
                                                 operations, 2, on_code_object, nullptr),
        "trace code objects");
}

bool any_code_object_loaded() { return loaded; }

}  // namespace rocnb::rocm
