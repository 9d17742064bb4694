#include "pytorch/allocator.h"

#include <dlfcn.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "collector/collector.h"
#include "host/calls/imports.h"

namespace rocnb::pytorch {
namespace {

struct Device {
  int8_t type, index;
};

constexpr const char* kUsage = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* kFailure = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";

void (*report_usage)(void*, int64_t, size_t, size_t, Device);
void (*report_failure)(int64_t, size_t, size_t, Device);
bool installed;

void keep(void* address, int64_t bytes, size_t allocated, size_t reserved, Device device) {
  if (!device.type) return;  // the CPU
  MemoryRecord record;
  record.address = reinterpret_cast<intptr_t>(address);
  record.bytes = bytes;
  record.failed = !address;
  record.allocated_bytes = allocated;
  record.reserved_bytes = reserved;
  record.gpu = device.index;
  collector::with_session([&](Session& session) { session.add_memory(record, "pytorch"); });
}

void on_usage(void* address, int64_t bytes, size_t allocated, size_t reserved, Device device) {
  keep(address, bytes, allocated, reserved, device);
  report_usage(address, bytes, allocated, reserved, device);
}

void on_failure(int64_t bytes, size_t allocated, size_t reserved, Device device) {
  keep(nullptr, bytes, allocated, reserved, device);
  report_failure(bytes, allocated, reserved, device);
}

void redirect(uintptr_t usage, uintptr_t failure) {
  host::redirect_imports(
      [&](const host::Module&, std::string_view function, uintptr_t, uintptr_t current) {
        return function == kUsage ? usage : function == kFailure ? failure : current;
      });
}

}  // namespace

bool follow_allocator(void* library) {
  report_usage = reinterpret_cast<decltype(report_usage)>(dlsym(library, kUsage));
  report_failure = reinterpret_cast<decltype(report_failure)>(dlsym(library, kFailure));
  installed = report_usage && report_failure;
  if (installed) redirect(uintptr_t(on_usage), uintptr_t(on_failure));
  return installed;
}

void stop_following_allocator() {
  if (std::exchange(installed, false)) redirect(uintptr_t(report_usage), uintptr_t(report_failure));
}

}  // namespace rocnb::pytorch
