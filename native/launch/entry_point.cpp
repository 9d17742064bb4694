// The symbol by which ROCm finds rocnb in a launched program.
//
// It has a version that is not the default. ROCm's weak references still bind to it, but dlsym does
// not find it, and so the SDK does not search every library. See rocm/joining/discovery.h.
#include "rocm/joining/tool.h"

using namespace rocnb::abi;

extern "C" rocprofiler_tool_configure_result_t* rocnb_configure(uint32_t number,
                                                                const char* version,
                                                                uint32_t priority,
                                                                rocprofiler_client_id_t* client) {
  return rocnb::rocm::configure_tool(number, version, priority, client);
}

asm(".symver rocnb_configure, rocprofiler_configure@ROCNB");
