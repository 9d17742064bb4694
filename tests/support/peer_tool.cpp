// Stands in for PyTorch's Kineto on the real SDK. Like Kineto, it exports an entry point, watches
// code objects for good, and traces kernels and calls only between a start and a stop.
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <atomic>

namespace {

std::atomic<int> kernels;
rocprofiler_context_id_t watching, tracing;
rocprofiler_buffer_id_t buffer;

void ignore(rocprofiler_callback_tracing_record_t, rocprofiler_user_data_t*, void*) {}

void count(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t**,
           size_t number, void*, uint64_t) {
  kernels += number;
}

int initialise(rocprofiler_client_finalize_t, void*) {
  return rocprofiler_create_context(&watching) ||
         rocprofiler_configure_callback_tracing_service(
             watching, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, nullptr, 0, ignore, nullptr) ||
         rocprofiler_start_context(watching) || rocprofiler_create_context(&tracing) ||
         rocprofiler_configure_callback_tracing_service(
             tracing, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, nullptr, 0, ignore, nullptr) ||
         rocprofiler_create_buffer(tracing, 1 << 18, 1 << 17, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                   count, nullptr, &buffer) ||
         rocprofiler_configure_buffer_tracing_service(
             tracing, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, nullptr, 0, buffer);
}

}  // namespace

extern "C" {

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*, uint32_t,
                                                           rocprofiler_client_id_t*) {
  static rocprofiler_tool_configure_result_t result{sizeof result, initialise, nullptr, nullptr};
  return &result;
}

// Some of PyTorch's builds do this on import, and others in torch.cuda.is_available().
int peer_start_sdk() { return rocprofiler_force_configure(rocprofiler_configure); }

int peer_start() { return rocprofiler_start_context(tracing); }

int peer_kernels() {
  rocprofiler_flush_buffer(buffer);
  return kernels;
}
}
