// NVIDIA's NVTX, which is all headers, as a library. `form` picks one of its ways to pass a name.
#include <nvtx3/nvToolsExt.h>

namespace {

enum Form { kPlain, kDomain, kWide, kEvent };

nvtxDomainHandle_t domain() {
  static const nvtxDomainHandle_t created = nvtxDomainCreateA("tests");
  return created;
}

struct Name {
  Name(int form, const char* narrow, const wchar_t* wide) {
    event.version = NVTX_VERSION;
    event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.messageType = form == kDomain ? NVTX_MESSAGE_TYPE_REGISTERED : NVTX_MESSAGE_TYPE_UNICODE;
    event.message.unicode = wide;
    if (form == kDomain) event.message.registered = nvtxDomainRegisterStringA(domain(), narrow);
  }
  nvtxEventAttributes_t event{};
};

}  // namespace

#define IN_EACH_FORM(Call)                              \
  const Name name(form, narrow, wide);                  \
  return form == kPlain   ? nvtx##Call##A(narrow)       \
         : form == kWide  ? nvtx##Call##W(wide)         \
         : form == kEvent ? nvtx##Call##Ex(&name.event) \
                          : nvtxDomain##Call##Ex(domain(), &name.event)

extern "C" {

void mark(int form, const char* narrow, const wchar_t* wide) { IN_EACH_FORM(Mark); }

int push(int form, const char* narrow, const wchar_t* wide) { IN_EACH_FORM(RangePush); }

int pop(int form) { return form == kDomain ? nvtxDomainRangePop(domain()) : nvtxRangePop(); }

uint64_t start(int form, const char* narrow, const wchar_t* wide) { IN_EACH_FORM(RangeStart); }

void end(int form, uint64_t id) {
  form == kDomain ? nvtxDomainRangeEnd(domain(), id) : nvtxRangeEnd(id);
}

void name_thread(int form, uint32_t thread, const char* narrow, const wchar_t* wide) {
  form == kWide ? nvtxNameOsThreadW(thread, wide) : nvtxNameOsThreadA(thread, narrow);
}
}
