#include "cuda/tracing.h"

#include <unistd.h>

#include <cstdlib>

#include "collector/clock.h"
#include "collector/collector.h"
#include "cuda/code/earlier_code.h"

namespace rocnb::cuda {
namespace {

constexpr size_t kBufferBytes = 256 << 10;
// Decoding takes the collector's lock from threads that launch, so it waits for this many buffers.
constexpr size_t kBuffersHeld = 128;

std::atomic<uint64_t> tracings_made;
// CUPTI passes its buffer callbacks nothing of ours.
std::atomic<Tracing*> newest;

uint64_t timestamp() { return now_ns(); }

void give_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
  *bytes = *buffer ? kBufferBytes : 0;
  *most_records = 0;
}

}  // namespace

Tracing::Tracing(const Settings& settings)
    : number_(++tracings_made),
      keeps_calls_(settings.domains.hip_runtime_api),
      keeps_kernels_(settings.domains.kernel_dispatch),
      keeps_copies_(settings.domains.memory_copy) {
  if (settings.pc_sampling && keeps_kernels_)
    sampling_ = std::make_unique<Sampling>(settings, work_.code);
  check(api().cuptiSubscribe(&subscriber_, on_callback, this), "attach to this process");
  newest = this;
}

void Tracing::begin(void (*on_new_context)()) {
  on_new_context_ = on_new_context;
  check(api().cuptiActivityRegisterTimestampCallback(timestamp), "use rocnb's clock");
  check(api().cuptiActivityRegisterCallbacks(give_buffer, on_buffer), "take buffers");
  if (keeps_kernels_) activity_kinds_ = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  if (keeps_copies_)
    activity_kinds_.insert(
        activity_kinds_.end(),
        {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET});
  // Before the callbacks, so that every launch that they see has its record.
  for (const uint32_t kind : activity_kinds_) check(api().cuptiActivityEnable(kind), "trace work");
  enable_callbacks();
}

void Tracing::enable_callbacks() {
  // The driver's calls come last: a launch must not be seen without its module.
  for (const uint32_t id :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_PROFILED, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED})
    check(api().cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id), "follow code");
  for (const uint32_t domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    for (uint32_t id = 0; id < roles(domain).size(); ++id) {
      const Role role = roles(domain)[id];
      const bool used =
          domain == CUPTI_CB_DOMAIN_DRIVER_API && uses()[id] != runtime_calls::Use::kNone;
      if (role == Role::kIgnored || (role == Role::kCall && !keeps_calls_ && !used)) continue;
      const CuptiResult result = api().cuptiEnableCallback(1, subscriber_, domain, id);
      // Some ids are only placeholders.
      if (role != Role::kCall) check(result, "follow launches");
    }
  }
}

void Tracing::catch_up() {
  describe_gpus();
  for (const CudaContext context : primary_contexts()) {
    meet(context);
    if (sampling_) sampling_->join(context);
  }
}

void Tracing::describe_gpus() {
  if (gpus_described_.exchange(true)) return;
  std::vector<Gpu> gpus = query_gpus();
  for (Gpu& gpu : gpus) {
    gpu.sampling_method = sampling_ ? "stochastic" : "";
    gpu.record.sampling_interval = sampling_ ? sampling_->interval() : 0;
  }
  collector::Lock().catalog().gpus = std::move(gpus);
}

void Tracing::meet(CudaContext context) {
  describe_gpus();
  const OwnWork unseen;
  uint32_t stream;
  const bool known = api().cuptiGetStreamIdEx(context, nullptr, 0, &stream) == CUPTI_SUCCESS;
  const collector::Lock lock;
  contexts_.insert(context);
  if (known) work_.name_null_stream(stream);
}

void Tracing::on_buffer(CudaContext context, uint32_t stream, uint8_t* buffer, size_t,
                        size_t bytes) {
  const OwnWork unseen;
  Tracing& self = *newest;
  size_t dropped = 0;
  api().cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (dropped)
    collector::with_session([&](Session& session) { session.status().dropped_records += dropped; });
  {
    const std::lock_guard lock(self.buffers_mutex_);
    self.buffers_.emplace_back(Buffer(buffer, std::free), bytes);
    if (self.buffers_.size() < kBuffersHeld) return;
  }
  self.decode_buffers();
}

void Tracing::ask_for_modules(bool wanted) {
  if (asks_for_modules_ == wanted) return;
  const std::lock_guard lock(asking_mutex_);
  api().cuptiEnableCallback(wanted, subscriber_, CUPTI_CB_DOMAIN_RESOURCE,
                            CUPTI_CBID_RESOURCE_MODULE_PROFILED);
  asks_for_modules_ = wanted;
}

void Tracing::read_modules() {
  std::vector<std::shared_ptr<Module>> modules;
  {
    const collector::Lock lock;
    modules = work_.code.modules();
  }
  for (const auto& module : modules) module->read();
}

void Tracing::find_earlier_modules() {
  std::set<uint64_t> crcs;
  {
    const collector::Lock lock;
    crcs = sampling_->crcs();
    for (const auto& module : work_.code.modules()) crcs.erase(module->crc);
  }
  uint32_t id = UINT32_MAX;  // CUPTI's own count up
  for (const std::string& cubin : find_cubins(crcs)) {
    {
      const collector::Lock lock;
      work_.code.meet({id--, cubin.size(), cubin.data()}, true);
    }
    read_modules();
  }
}

void Tracing::decode_buffers() {
  const std::lock_guard lock(buffers_mutex_);
  read_modules();
  std::vector<CUpti_Activity*> records;
  for (const auto& [buffer, bytes] : std::exchange(buffers_, {})) {
    records.clear();
    for (CUpti_Activity* next = nullptr;
         api().cuptiActivityGetNextRecord(buffer.get(), bytes, &next) == CUPTI_SUCCESS;)
      records.push_back(next);
    collector::with_session([&](Session& session) {
      for (const CUpti_Activity* record : records) work_.add(session, *record);
    });
  }
  const collector::Lock collector_lock;
  work_.forget_old_calls();
}

void Tracing::flush(bool forced) {
  const OwnWork unseen;
  api().cuptiActivityFlushAll(forced ? uint32_t{CUPTI_ACTIVITY_FLAG_FLUSH_FORCED} : 0);
  decode_buffers();
}

void Tracing::await_work() {
  while (open_calls_ > 0) usleep(100);
  Contexts contexts;
  {
    const collector::Lock lock;
    contexts = contexts_;
  }
  synchronise(contexts);
}

size_t Tracing::awaited() {
  const collector::Lock lock;
  return work_.awaited();
}

void Tracing::deliver(bool gpu_is_idle) {
  const OwnWork unseen;
  if (sampling_ && gpu_is_idle) sampling_->leave();
  for (const uint32_t kind : activity_kinds_) api().cuptiActivityDisable(kind);
  flush(true);
  if (sampling_) find_earlier_modules();
  collector::with_session([&](Session& session) {
    work_.give_up(session);
    if (!sampling_) return;
    sampling_->deliver(session);
    if (!gpu_is_idle)
      session.note("Samples are missing, because CUPTI gives them only once the GPU is idle.");
  });
  const collector::Lock lock;
  delivered_ = true;
  work_ = {};
}

void Tracing::detach(bool finalise) {
  const OwnWork unseen;
  if (sampling_) sampling_->leave();
  if (finalise && finalise_inside_calls()) return;
  api().cuptiUnsubscribe(subscriber_);
  if (finalise) api().cuptiFinalize();
}

void Tracing::come_and_go() {
  Tracing& brief = *new Tracing({});
  brief.delivered_ = true;
  try {
    brief.enable_callbacks();  // so that threads that launch take part in finalising
  } catch (const std::exception&) {
    brief.detach(true);
    throw;
  }
  brief.detach(true);
}

// Other threads may be launching. CUPTI can hold them back only if each finalises it from the end
// of a call. False if no call was reported.
bool Tracing::finalise_inside_calls() {
  api().cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API,
                            CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount);
  finalising_ = true;
  int gpus;
  api().cuDeviceGetCount(&gpus);
  finalising_ = false;
  while (finalisers_) usleep(100);  // or a late one could take the next profile's CUPTI down
  return finalised_;
}

void Tracing::join_finalising() {
  ++finalisers_;
  if (finalising_ && api().cuptiFinalize() == CUPTI_SUCCESS) finalised_ = true;
  --finalisers_;
}

}  // namespace rocnb::cuda
