#include "rocm/queues/bypass.h"

#include <atomic>
#include <utility>

#include "rocm/queues/gate.h"

namespace rocnb::rocm {
namespace {

struct SdkHandler {
  PacketHandler handle;
  void* data;
};

std::atomic<RegisterInterceptor> runtime_register;
std::atomic<bool> taxed, wrapped_any;

void bypass_or_handle(const void* packets, uint64_t count, uint64_t first, void* data,
                      PacketWriter write) {
  if (taxed && !packets_are_watched() && !other_contexts().any_active) return write(packets, count);
  const auto& sdk_handler = *static_cast<const SdkHandler*>(data);
  sdk_handler.handle(packets, count, first, sdk_handler.data, write);
}

int32_t register_interceptor(const hsa_queue_t* queue, PacketHandler handler, void* data) {
  wrapped_any = true;
  return runtime_register.load()(queue, bypass_or_handle, new SdkHandler{handler, data});
}

}  // namespace

BypassInstaller::BypassInstaller(HsaApiTable& table)
    : entry_(table.amd_ext_->hsa_amd_queue_intercept_register_fn) {
  if (!runtime_register) runtime_register = std::exchange(entry_, register_interceptor);
}

// The SDK has its copy by now, and other callers' handlers are no business of ours.
BypassInstaller::~BypassInstaller() {
  if (entry_ == register_interceptor) entry_ = runtime_register;
}

RegisterInterceptor plain_register_function(const HsaApiTable& table) {
  const RegisterInterceptor plain = runtime_register;
  return plain ? plain : table.amd_ext_->hsa_amd_queue_intercept_register_fn;
}

void expect_sdk_tax() { taxed = true; }

bool idle_launches_are_taxed() {
  const bool has_queues = !agents_with_queues().empty();
  return taxed && has_queues && (!wrapped_any || other_contexts().any_active);
}

}  // namespace rocnb::rocm
