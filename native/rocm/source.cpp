#include "rocm/source.h"

#include <cstdlib>

#include "rocm/agents.h"
#include "rocm/code/code_objects.h"
#include "rocm/joining/tool.h"
#include "rocm/queues/gate.h"
#include "rocm/releases.h"
#include "rocm/sampling/rocr_sampler.h"
#include "rocm/sampling/sdk_sampler.h"
#include "rocm/tracing/markers.h"
#include "rocm/tracing/retained.h"
#include "rocm/tracing/tracing.h"

namespace rocnb::rocm {
namespace {

Handle configured_context(void (*configure)(Handle)) {
  const Handle context = create_context();
  configure(context);
  return context;
}

std::unique_ptr<Sampler> make_sampler(const Settings& wanted) {
  if (wanted.sdk_sampler) return std::make_unique<SdkSampler>(wanted);
  return std::make_unique<RocrSampler>();
}

// No launch is seen, so nothing says which GPUs a profile uses, and all are sampled.
class UntracedSource : public Source {
 public:
  void start(const Settings& settings) override try {
    if (!settings.untraced || !settings.pc_sampling) return;
    sampler_ = std::make_unique<RocrSampler>();
    sampler_->begin(settings);
    sampler_->start();
    for (const Gpu& gpu : visible_gpus()) sampler_->before_launch(gpu.record.gpu);
  } catch (const std::exception& problem) {
    collector::note(std::string(problem.what()) + " This profile is incomplete.");
  }

  void stop() override {
    if (!sampler_) return;
    sampler_->stop();
    sampler_->end();
    sampler_.reset();
  }

  // Its sessions belong to the parent's connection to the driver.
  void forked() override { (void)sampler_.release(); }

 private:
  std::unique_ptr<RocrSampler> sampler_;
};

}  // namespace

void list_gpus() {
  const std::vector<Gpu> gpus = visible_gpus();
  collector::Lock().catalog().gpus = gpus;
}

void add_untraced_source() {
  static bool added;
  if (std::exchange(added, true)) return;
  collector::add_source(*new UntracedSource);
  // ROCr's threads would otherwise call back while it is torn down.
  std::atexit([] { collector::stop(); });
}

SdkSource::SdkSource(const Settings& wanted)
    : code_objects_(configured_context(trace_code_objects)),
      markers_(configured_context(trace_markers)),
      copies_(configured_context(trace_copies)),
      hip_calls_(configured_context(trace_hip_calls)),
      dispatches_(create_context()),
      has_sdk_sampler_(wanted.sdk_sampler),
      sampler_(make_sampler(wanted)),
      counting_(*sampler_) {
  if (wanted.counter_service || counter_service_is_harmless()) counting_.declare(wanted);
  trace_dispatches(dispatches_, counting_);
  check(start_context(code_objects_), "trace code objects");
}

void SdkSource::start(const Settings& settings) try {
  if (!usable_ || !settings.gpu || settings.untraced) return;
  // A sampler lists them itself, with their settings.
  if (!has_sdk_sampler_ && !(settings.pc_sampling && settings.domains.kernel_dispatch)) list_gpus();
  retained_warning_bytes_ = settings.memory_budget / 2;
  listen_to_legacy_roctx(true);
  // Ranges select what is recorded even when the marker domain is off.
  check(start_context(markers_), "trace markers");
  if (settings.domains.hip_runtime_api) check(start_context(hip_calls_), "trace HIP calls");
  if (settings.domains.memory_copy) check(start_context(copies_), "trace copies");
  if (!settings.domains.kernel_dispatch) return;
  check(start_context(dispatches_), "trace kernels");
  try {
    // First, since the SDK cannot begin to count while it follows a launch.
    counting_.start(settings);
  } catch (const std::exception& problem) {
    collector::note(std::string(problem.what()) + " This profile has kernel times alone.");
  }
  watch_queues(true);
} catch (const std::exception& problem) {
  collector::note(std::string(problem.what()) + " This profile is incomplete.");
}

void SdkSource::close() {
  if (!usable_) return;
  listen_to_legacy_roctx(false);
  stop_watching();
}

void SdkSource::stop_watching() {
  watch_queues(false);
  // The SDK keeps memory for every call that it traces, so these stay off between sessions.
  for (const Handle context : {markers_, hip_calls_, copies_}) stop_context(context);
}

size_t SdkSource::backlog() { return usable_ ? queued_submissions() + counting_.backlog() : 0; }

void SdkSource::stop() {
  if (!usable_) return;
  if (const size_t stuck = queued_submissions()) {
    abandon_queued_submissions();
    collector::with_session([&](Session& session) {
      session.status().dropped_records += stuck;
      session.note(std::to_string(stuck) +
                   " submissions were still waiting for room in a queue, and are left out.");
    });
  }
  if (work_went_unreported())
    collector::note(
        "Work went to queues that rocprofiler-sdk does not follow, so any kernels there are "
        "missing. Restart, and load rocnb before the GPU is used.");
  stop_context(dispatches_);
  counting_.stop();
  if (retained_bytes > retained_warning_bytes_)
    collector::note(
        "rocprofiler-sdk keeps memory for each launch and call until the process ends: about " +
        std::to_string(retained_bytes >> 20) + " MB so far. Restarting the kernel frees it.");
}

void SdkSource::retire() {
  if (!usable_) return;
  close();
  stop();
  usable_ = false;
}

void SdkSource::forked() {
  if (!usable_) return;
  // A traced call could wait for a lock that one of the parent's threads held.
  stop_watching();
  stop_context(dispatches_);
  counting_.forked();
  usable_ = !gpu_runtime_started();
}

}  // namespace rocnb::rocm
