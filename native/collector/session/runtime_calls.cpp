#include "collector/session/runtime_calls.h"

#include <atomic>
#include <utility>

#include "collector/collector.h"

namespace rocnb::runtime_calls {
namespace {

// By the start of the name, after "hip" or "cu". The first that fits holds.
constexpr std::pair<std::string_view, Use> kUses[] = {
    {"LaunchKernelEx", Use::kLaunchByConfiguration},
    {"DrvLaunchKernelEx", Use::kLaunchByConfiguration},
    {"LaunchCooperativeKernelMultiDevice", Use::kNone},
    {"LaunchKernel", Use::kLaunch},
    {"LaunchCooperativeKernel", Use::kLaunch},
    {"ExtLaunchKernel", Use::kLaunch},
    {"ModuleLaunchKernel", Use::kLaunch},
    {"ModuleLaunchCooperativeKernelMultiDevice", Use::kNone},
    {"ModuleLaunchCooperativeKernel", Use::kLaunch},
    {"ExtModuleLaunchKernel", Use::kLaunchOfWorkItems},
    {"HccModuleLaunchKernel", Use::kLaunchOfWorkItems},
    {"LaunchByPtr", Use::kLaunchOfUnknownSize},
    {"StreamBeginCapture", Use::kBeginCapture},
    {"StreamEndCapture", Use::kEndCapture},
    {"GraphInstantiate", Use::kInstantiate},
    {"GraphLaunch", Use::kReplay},
};
constexpr std::string_view kAllocations[] = {
    "Malloc",   "MallocAsync",   "MallocManaged",   "MallocFromPoolAsync",  "ExtMallocWithFlags",
    "MemAlloc", "MemAllocAsync", "MemAllocManaged", "MemAllocFromPoolAsync"};
constexpr std::string_view kReleases[] = {"Free", "FreeAsync", "MemFree", "MemFreeAsync"};

// The session in which a capture is open, or 0.
std::atomic<uint64_t> capturing;

struct Sizes {
  uint32_t grid[3], workgroup[3];
};

// A capture counts work-items. 0 is unknown.
int64_t work_items(Use use, const uintptr_t* arguments) {
  const uintptr_t place =
      use == Use::kLaunchByConfiguration ? arguments[0] : uintptr_t(arguments + 1);
  if (!place || use == Use::kLaunchOfUnknownSize) return 0;
  const Sizes& sizes = *reinterpret_cast<const Sizes*>(place);
  uint64_t count = 1;
  for (int axis = 0; axis < 3; ++axis)
    count *=
        uint64_t{sizes.grid[axis]} * (use == Use::kLaunchOfWorkItems ? 1 : sizes.workgroup[axis]);
  return count;
}

int64_t result(uintptr_t pointer) {
  return pointer ? *reinterpret_cast<const int64_t*>(pointer) : 0;
}

void add_to(Session& session, Use use, const uintptr_t* arguments, int64_t correlation_id,
            std::string_view kernel) {
  GraphEventRecord event;
  event.correlation_id = correlation_id;
  MemoryRecord memory;
  memory.allocated_bytes = memory.reserved_bytes = memory.gpu = kUnknown;
  const char* kind = "launch";
  switch (use) {
    case Use::kAllocate:
      memory.address = result(arguments[0]);
      memory.bytes = arguments[1];
      memory.failed = !memory.address;
      if (memory.bytes > 0) session.add_memory(memory, "runtime");
      return;
    case Use::kRelease:
      memory.address = arguments[0];
      memory.bytes = kUnknown;
      return session.add_memory(memory, "runtime");
    case Use::kBeginCapture:
      kind = "begin", capturing = session.id();
      break;
    case Use::kEndCapture:
      kind = "end", capturing = 0, event.graph = result(arguments[1]);
      break;
    case Use::kInstantiate:
      kind = "instantiate", event.runnable = result(arguments[0]), event.graph = arguments[1];
      break;
    case Use::kReplay:
      if (!session.recording()) return;
      kind = "replay", event.runnable = arguments[0];
      break;
    default:
      if (capturing != session.id()) return void(capturing = 0);
      CapturedLaunchRecord launch;
      launch.correlation_id = correlation_id;
      launch.work_items = work_items(use, arguments);
      launch.name = kernel.empty() ? Text{} : session.store().intern(kernel);
      session.origin().copy_to(launch);
      return session.keep(launch);
  }
  event.kind = session.store().intern(kind);
  session.keep(event);
}

}  // namespace

Use use_of(std::string_view function) {
  function.remove_prefix(function.rfind("hip", 0) == 0 ? 3 : function.rfind("cu", 0) == 0 ? 2 : 0);
  for (const auto& [start, use] : kUses)
    if (function.rfind(start, 0) == 0) return use;
  const std::string_view plain = function.substr(0, function.find('_'));
  for (const std::string_view name : kAllocations)
    if (plain == name) return Use::kAllocate;
  for (const std::string_view name : kReleases)
    if (plain == name) return Use::kRelease;
  return Use::kNone;
}

bool matters(Use use) {
  return use >= Use::kBeginCapture ||
         (use != Use::kNone && capturing.load(std::memory_order_relaxed));
}

void add(Use use, const void* arguments, int64_t correlation_id, std::string_view kernel) {
  if (!arguments) return;
  collector::with_session([&](Session& session) {
    if (!session.closed())
      add_to(session, use, static_cast<const uintptr_t*>(arguments), correlation_id, kernel);
  });
}

}  // namespace rocnb::runtime_calls
