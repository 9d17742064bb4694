// NVTX's ranges, taken straight from the program: CUPTI is attached only during a profile, and
// NVTX chooses its tool once.
#include "abi/nvtx.h"

#include <atomic>
#include <codecvt>
#include <cstring>
#include <locale>
#include <string>

#include "collector/collector.h"

namespace rocnb::cuda {
namespace {

using namespace abi;
using Event = const nvtxEventAttributes_t*;

// What NVTX returns for a depth when the tool keeps none.
constexpr int kDepthUnknown = -2;
std::atomic<uint64_t> ranges_started;

std::string text(const char* message) { return message ? message : ""; }

std::string text(const wchar_t* message) {
  return message ? std::wstring_convert<std::codecvt_utf8<wchar_t>>("?").to_bytes(message) : "";
}

// The handle of a registered string is that string.
std::string text(Event event) {
  if (!event || !event->messageType) return "";
  if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE)
    return text(static_cast<const wchar_t*>(event->message));
  return text(static_cast<const char*>(event->message));
}

template <typename Message>
void mark(Message message) {
  collector::with_regions([&](Regions& regions) { regions.mark(text(message)); });
}

template <typename Message>
int push(Message message) {
  collector::with_regions([&](Regions& regions) { regions.push(text(message)); });
  return kDepthUnknown;
}

int pop() {
  collector::with_regions([](Regions& regions) { regions.pop(); });
  return kDepthUnknown;
}

template <typename Message>
uint64_t start(Message message) {
  const uint64_t id = ++ranges_started;
  collector::with_regions(
      [&](Regions& regions) { regions.start({&ranges_started, id}, text(message)); });
  return id;
}

void end(uint64_t id) {
  collector::with_regions([&](Regions& regions) { regions.stop({&ranges_started, id}); });
}

template <typename Message>
void name_thread(uint32_t thread, Message name) {
  collector::with_session([&](Session& session) {
    session.store().add(ThreadRecord{thread, session.store().intern(text(name))});
  });
}

template <typename Message>
const char* keep(Message message) {
  return strdup(text(message).c_str());
}

// All domains are one here.
template <auto function, typename... Arguments>
struct InDomain {
  static auto call(void*, Arguments... arguments) { return function(arguments...); }
};

struct Slots {
  void*** slots = nullptr;
  unsigned count = 0;

  template <typename Function>
  void set(unsigned id, Function* function) const {
    if (id < count && slots[id]) *slots[id] = reinterpret_cast<void*>(function);
  }
};

}  // namespace

extern "C" int InitializeInjectionNvtx2(const void* (*export_table)(uint32_t)) {
  using Narrow = const char*;
  using Wide = const wchar_t*;
  const auto* tables =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  Slots core, domains;
  if (!tables || !tables->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &core.slots, &core.count))
    return 0;
  core.set(NVTX_CBID_CORE_MarkEx, &mark<Event>);
  core.set(NVTX_CBID_CORE_MarkA, &mark<Narrow>);
  core.set(NVTX_CBID_CORE_MarkW, &mark<Wide>);
  core.set(NVTX_CBID_CORE_RangeStartEx, &start<Event>);
  core.set(NVTX_CBID_CORE_RangeStartA, &start<Narrow>);
  core.set(NVTX_CBID_CORE_RangeStartW, &start<Wide>);
  core.set(NVTX_CBID_CORE_RangePushEx, &push<Event>);
  core.set(NVTX_CBID_CORE_RangePushA, &push<Narrow>);
  core.set(NVTX_CBID_CORE_RangePushW, &push<Wide>);
  core.set(NVTX_CBID_CORE_RangeEnd, &end);
  core.set(NVTX_CBID_CORE_RangePop, &pop);
  core.set(NVTX_CBID_CORE_NameOsThreadA, &name_thread<Narrow>);
  core.set(NVTX_CBID_CORE_NameOsThreadW, &name_thread<Wide>);
  tables->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &domains.slots, &domains.count);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, &InDomain<mark<Event>, Event>::call);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &InDomain<start<Event>, Event>::call);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &InDomain<end, uint64_t>::call);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &InDomain<push<Event>, Event>::call);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &InDomain<pop>::call);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &InDomain<keep<Narrow>, Narrow>::call);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &InDomain<keep<Wide>, Wide>::call);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &keep<Narrow>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &keep<Wide>);
  return 1;
}

}  // namespace rocnb::cuda
