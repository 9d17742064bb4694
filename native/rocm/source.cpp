#include "rocm/source.h"

#include "rocm/agents.h"
#include "rocm/code_objects.h"
#include "rocm/markers.h"
#include "rocm/queue_gate.h"
#include "rocm/retained.h"
#include "rocm/tool.h"
#include "rocm/tracing.h"

namespace rocnb::rocm {

SdkSource::SdkSource(const Settings& wanted) {
  std::vector<Agent> agents = query_agents();
  remember_agents(agents);
  code_objects_ = add_context(trace_code_objects);
  markers_ = add_context(trace_markers);
  copies_ = add_context(trace_copies);
  hip_calls_ = add_context(trace_hip_calls);
  if (wanted.pc_sampling)
    sampling_ = std::make_unique<Sampling>(add_context(nullptr), agents, wanted);
  counting_ = std::make_unique<Counting>(add_context(nullptr), sampling_.get(), wanted);
  dispatches_ = add_context(nullptr);
  trace_dispatches(dispatches_, *counting_);
  check(start_context(code_objects_), "trace code objects");
  const collector::Lock lock;
  for (const Agent& agent : agents)
    if (agent.visible) lock.catalog().gpus.push_back(agent.gpu);
}

Handle SdkSource::add_context(void (*configure)(Handle)) {
  const Handle context = contexts_.emplace_back(create_context());
  if (configure) configure(context);
  return context;
}

void SdkSource::start(const Settings& settings) try {
  if (!usable_ || !settings.gpu) return;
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
    counting_->start(settings);
  } catch (const std::exception& problem) {
    collector::note(std::string(problem.what()) + " This profile has kernel times alone.");
  }
  watch_queues(true, settings.pc_sampling);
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

size_t SdkSource::backlog() { return usable_ ? queued_submissions() + counting_->backlog() : 0; }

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
  stop_context(dispatches_);
  counting_->stop();
  if (retained_bytes > retained_warning_bytes_)
    collector::note(
        "rocprofiler-sdk keeps memory for each sample and call until the process ends: about " +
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
  counting_->forked();
  usable_ = !gpu_runtime_started();
}

}  // namespace rocnb::rocm
