// The part of `Tracing` that runs on the program's own threads, inside their CUDA calls.
#include <cstring>
#include <exception>

#include "collector/clock.h"
#include "collector/collector.h"
#include "cuda/code/arguments.h"
#include "cuda/tracing.h"

namespace rocnb::cuda {
namespace {

// A runtime call and the driver calls inside it share one submission.
struct ThreadState {
  uint64_t tracing = 0;
  const char* outermost = nullptr;
  Submission entry;
  int64_t submitting = kUnknown;  // the id of the driver call that is submitting work
  CudaContext context = nullptr;
  bool unloading = false;
};
thread_local ThreadState thread_state;

bool submits(Role role) {
  return role == Role::kKernel || role == Role::kKernels || role == Role::kCopy;
}

// CUPTI copies a module to name it, and the thirty that a training step takes from PyTorch would
// double that step's time. Its kernels and NVIDIA's have no variants, so only samples need them.
bool is_a_library_s(const char* kernel) {
  for (const std::string_view start :
       {"_ZN2at", "nvjet_", "_ZN5cudnn", "_ZN8cublasLt", "sm80_xmma_", "sm90_xmma_", "sm100_xmma_"})
    if (kernel && std::strncmp(kernel, start.data(), start.size()) == 0) return true;
  return false;
}

void add_arguments_of(runtime_calls::Use use, Role role, const CUpti_CallbackData& call) {
  using runtime_calls::Use;
  const uintptr_t* arguments = static_cast<const uintptr_t*>(call.functionParams);
  if (!arguments) return;
  uintptr_t no_result[2] = {};
  if (*static_cast<const int32_t*>(call.functionReturnValue)) {
    if (use == Use::kAllocate) no_result[1] = arguments[1];
    if (use != Use::kAllocate && use != Use::kEndCapture) return;
    arguments = no_result;
  }
  const bool named = role == Role::kKernel && call.symbolName;
  runtime_calls::add(use, arguments, call.correlationId, named ? demangled(call.symbolName) : "");
}

}  // namespace

void Tracing::on_callback(void* tracing, uint32_t domain, uint32_t id, const void* data) try {
  Tracing& self = *static_cast<Tracing*>(tracing);
  if (self.finalising_ && domain != CUPTI_CB_DOMAIN_RESOURCE &&
      static_cast<const CUpti_CallbackData*>(data)->callbackSite != CUPTI_API_ENTER)
    return self.join_finalising();
  if (is_own_work() || !collector::active() || self.delivered_) return;
  if (thread_state.tracing != self.number_) thread_state = {self.number_, nullptr, {}};
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    return self.on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) return self.on_enter(roles(domain)[id], call);
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && runtime_calls::matters(uses()[id]))
    add_arguments_of(uses()[id], roles(domain)[id], call);
  self.on_exit(roles(domain)[id], call);
} catch (const std::exception& problem) {
  collector::note(std::string(problem.what()) + " This profile is incomplete.");
}

void Tracing::on_enter(Role role, const CUpti_CallbackData& call) {
  ThreadState& own = thread_state;
  if (!own.outermost) {
    own.outermost = call.functionName;
    own.entry = {};
    collector::with_session([&](Session& session) {
      own.entry = session.submission();
      open_calls_ += own.entry.session != 0;
    });
    own.entry.call.correlation_id = call.correlationId;
  }
  // Waiting for the GPU would break a capture, and what is captured does not run.
  const bool may_wait = sampling_ && !open_captures_;
  own.unloading |= role == Role::kUnload;
  if (role == Role::kUnload && may_wait) sampling_->before_unload();
  if (!submits(role) || !call.context) return;
  if (std::exchange(own.context, call.context) != call.context) meet(call.context);
  if (may_wait && role != Role::kCopy) sampling_->before_launch(call.context, own.entry.recording);
  if (role == Role::kKernel && !sampling_) ask_for_modules(!is_a_library_s(call.symbolName));
  Submission submission = own.entry;
  submission.call.correlation_id = own.submitting = call.correlationId;
  collector::with_session(
      [&](Session&) { work_.submit(submission, role == Role::kKernel && keeps_kernels_); });
}

void Tracing::on_exit(Role role, const CUpti_CallbackData& call) {
  ThreadState& own = thread_state;
  if (role != Role::kCall) {
    const bool failed = *static_cast<const int32_t*>(call.functionReturnValue) != 0;
    const int64_t submitted = std::exchange(own.submitting, kUnknown);
    if (failed && submitted != kUnknown)
      collector::with_session([&](Session&) { work_.withdraw(submitted); });
    if (!failed && sampling_ && role == Role::kKernel && own.entry.recording)
      keep_arguments(submitted, call);
    if (role == Role::kUnload) own.unloading = false;
    if (role == Role::kPause) collector::with_regions([](Regions& all) { all.pause(); });
    if (role == Role::kResume) collector::with_regions([](Regions& all) { all.resume(); });
    if (role == Role::kBeginCapture && !failed) ++open_captures_;
    if (role == Role::kEndCapture && open_captures_ > 0) --open_captures_;
  }
  if (!own.outermost || std::strcmp(own.outermost, call.functionName) != 0) return;
  own.outermost = nullptr;
  if (keeps_calls_ && own.entry.recording) {
    const int64_t end_ns = now_ns();
    collector::with_session(
        [&](Session& session) { session.add_call(own.entry, call.functionName, end_ns); });
  }
  open_calls_ -= own.entry.session != 0;
}

// At the end of the call, when the driver has accepted them and CUPTI has named the module.
void Tracing::keep_arguments(int64_t id, const CUpti_CallbackData& call) {
  const LaunchCall launch(call);
  if (!launch.function || !call.symbolName) return;
  std::shared_ptr<Module> module;
  collector::with_session([&](Session& session) {
    const Module* own = work_.module_of(id);
    if (own && session.wants_arguments({uintptr_t(launch.function), launch.blocks, launch.threads}))
      module = std::const_pointer_cast<Module>(own->shared_from_this());
  });
  if (!module) return;
  module->read();
  std::string bytes = launch.arguments(module->function(call.symbolName).parameters);
  collector::with_session([&](Session&) { work_.set_arguments(id, std::move(bytes)); });
}

void Tracing::on_resource(uint32_t id, const CUpti_ResourceData& resource) {
  const int64_t submitting = thread_state.submitting;
  const auto* loaded = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  const auto module = [&] { return work_.code.meet(*loaded, sampling_ != nullptr); };
  switch (id) {
    // This cubin can be the program's own buffer, which it may free at once.
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
      since_last_call().loaded_code |= thread_state.outermost != nullptr;
      collector::with_session([&](Session&) { module(); });
      return read_modules();
    // CUPTI names the module inside each launch, even one that was loaded before it was attached.
    case CUPTI_CBID_RESOURCE_MODULE_PROFILED:
      return collector::with_session([&](Session&) { work_.set_module(submitting, module()); });
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
      return collector::with_session([&](Session&) { work_.withdraw_kernel(submitting); });
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      // A context that is destroyed unloads its modules too, but takes its sampler along.
      if (thread_state.unloading && loaded)
        collector::with_session([&](Session&) { work_.code.unload(loaded->moduleId); });
      return read_modules();
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      if (on_new_context_) on_new_context_();
      return;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING: {
      read_modules();
      if (sampling_) sampling_->leave(resource.context);
      thread_state.context = nullptr;
      const collector::Lock lock;
      contexts_.erase(resource.context);
    }
  }
}

}  // namespace rocnb::cuda
