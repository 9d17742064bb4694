#include "rocm/code_objects.h"

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <string>
#include <unordered_map>

#include "collector/collector.h"

namespace rocnb::rocm {
namespace {

using Load = rocprofiler_callback_tracing_code_object_load_data_t;
using KernelSymbol = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

std::atomic<bool> loaded;
// By code object id. Guarded by the collector's lock.
auto& load_bases = *new std::unordered_map<uint64_t, uint64_t>;

std::string percent_decoded(const std::string& text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '%' && i + 2 < text.size();
    decoded += escaped ? char(std::strtol(text.substr(i + 1, 2).c_str(), nullptr, 16)) : text[i];
    if (escaped) i += 2;
  }
  return decoded;
}

// Reads file://path#offset=…&size=…, where the part after the path is optional.
std::string read_file_uri(const std::string& uri) {
  const std::string scheme = "file://";
  if (uri.rfind(scheme, 0) != 0) return {};
  const size_t query = uri.find_first_of("#?");
  const auto parameter = [&](const std::string& name) -> uint64_t {
    const size_t at = uri.find(name, query);
    return at == std::string::npos ? 0 : std::strtoull(uri.c_str() + at + name.size(), nullptr, 0);
  };
  std::ifstream file(percent_decoded(uri.substr(scheme.size(), query - scheme.size())),
                     std::ios::binary | std::ios::ate);
  const uint64_t offset = parameter("offset="), size = parameter("size=");
  if (!file || offset + size > uint64_t(file.tellg())) return {};
  std::string bytes(size ? size : uint64_t(file.tellg()) - offset, '\0');
  return file.seekg(offset).read(bytes.data(), bytes.size()) ? bytes : std::string();
}

// The image is copied during the callback: a JIT frees its buffer, and a file may be rebuilt.
std::shared_ptr<const Image> copy_image(const Load& load) {
  std::string bytes;
  if (load.uri) bytes = read_file_uri(load.uri);
  if (bytes.empty() && load.storage_type == ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY)
    bytes.assign(reinterpret_cast<const char*>(load.memory_base), load.memory_size);
  return bytes.empty() ? nullptr : std::make_shared<const Image>(std::move(bytes));
}

void on_load(const Load& load, bool loading) {
  auto image = loading ? copy_image(load) : nullptr;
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
  Symbol symbol{{}, kernel.kernel_name};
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
