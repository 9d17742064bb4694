// The symbol by which ROCm finds rocnb in a Python process. rocm/joining/discovery.h says why it
// has a resolver. A preloaded library cannot have one, so this is a library of its own.
#include "rocm/joining/discovery.h"

using namespace rocnb::abi;

extern "C" {

static Configure resolve_entry_point() { return rocnb::rocm::visible_entry_point(); }

[[gnu::ifunc("resolve_entry_point")]] rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t, const char*, uint32_t, rocprofiler_client_id_t*);
}
