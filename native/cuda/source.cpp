#include "cuda/source.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/hooks.h"
#include "collector/periodic.h"
#include "cuda/tracing.h"

namespace rocnb::cuda {
namespace {

using namespace std::chrono_literals;

void (*finish_program)();
// A notebook's child lives on after a session, so it lets go of CUPTI as a notebook does.
bool lives_on;
std::atomic<bool> driver_started, program_ends;

const char* own_path() {
  Dl_info place;
  dladdr(reinterpret_cast<void*>(&own_path), &place);
  return place.dli_fname;
}

// Handlers run newest first, and the session must end before CUDA's own take it down.
void finish_before_cuda() {
  std::atexit([] {
    program_ends = true;
    if (finish_program) finish_program();
  });
}

bool finalises() { return !finish_program || (lives_on && !program_ends); }

class CuptiSource : public Source {
 public:
  std::string problem;

  void start(const Settings& settings) override {
    problem.clear();
    if (settings.cupti.empty()) return;
    settings_ = settings;
    if (finish_program && !driver_started) return;
    attach();
    // Attaching takes long enough to pass for idle time.
    collector::with_session([](Session& session) { session.status().start_ns = now_ns(); });
  }

  void attach() try {
    const std::lock_guard lock(attaching_);
    if (inherited_cuda_)
      throw std::runtime_error(
          "This process was forked from one that had used the GPU, and so cannot use it. Start "
          "workers with the 'spawn' method.");
    if (stays_busy())
      throw std::runtime_error(
          "Earlier work is still running on the GPU, and CUPTI needs it idle. Let that work end, "
          "or allow it more with --wait.");
    load(settings_.cupti);
    tracing_ = new Tracing(settings_);
    phase_ = kRecording;
    tracing_->begin(finish_program ? finish_before_cuda : nullptr);
    if (!finish_program || driver_started) tracing_->catch_up();
    if (!finish_program) return;
    finish_before_cuda();
    // So that a program that crashes keeps most of its records.
    flusher_ = std::make_unique<Periodic>([this] {
      tracing_->flush(false);
      return 100ms;
    });
  } catch (const std::exception& error) {
    collector::note(problem = error.what());
    if (phase_ == kRecording) finish();
  }

  // A graph does not say how many kernels it has, so only an idle GPU proves that all have run.
  void close() override {
    Phase recording = kRecording;
    if (!phase_.compare_exchange_strong(recording, kClosed)) return;
    background_thread([this, tracing = tracing_] {
      tracing->await_work();
      Phase closed = kClosed;
      if (phase_.compare_exchange_strong(closed, kIdle)) return;
      while (phase_ == kDelivering) usleep(100);
      tracing->detach(finalises());
      phase_ = kDetached;
    }).detach();
  }

  size_t backlog() override {
    if (phase_ != kRecording && phase_ != kClosed) return 0;
    if (phase_ == kRecording) return tracing_->awaited();
    tracing_->flush(false);
    return std::max<size_t>(tracing_->awaited(), 1);
  }

  void stop() override {
    flusher_.reset();
    Phase found = kClosed;
    // Detaching would wait for a kernel that may never end, so the waiting thread is left to.
    if (phase_.compare_exchange_strong(found, kDelivering)) {
      tracing_->deliver(false);
      phase_ = kAbandoned;
    } else if (found == kIdle) {
      finish();
    }
  }

  void check_free() {
    const std::lock_guard lock(attaching_);
    if (phase_ == kDetached && !synchronising()) Tracing::come_and_go();
  }

  void forked() override {
    (void)flusher_.release();
    new (&attaching_) std::mutex;  // its holder may not exist here
    inherited_cuda_ |= tracing_ != nullptr;
    phase_ = kDetached;
  }

 private:
  enum Phase { kDetached, kRecording, kClosed, kIdle, kDelivering, kAbandoned };

  void finish() {
    tracing_->deliver(true);
    tracing_->detach(finalises());
    phase_ = kDetached;
  }

  // The thread that an earlier session left waiting needs a moment once the GPU is idle.
  bool stays_busy() const {
    for (int milliseconds = 0; synchronising() || phase_ == kAbandoned; usleep(1000))
      if (++milliseconds > 500) return true;
    return false;
  }

  std::mutex attaching_;
  Settings settings_;
  std::atomic<Phase> phase_ = kDetached;
  Tracing* tracing_ = nullptr;
  std::unique_ptr<Periodic> flusher_;
  bool inherited_cuda_ = false;
};

CuptiSource& source = *new CuptiSource;
const bool added = (collector::add_source(source), true);

}  // namespace

void listen_to_nvtx() { setenv("NVTX_INJECTION64_PATH", own_path(), 0); }

void arm_program(const Settings& settings, void (*finish)()) {
  if (settings.cupti.empty()) return;
  finish_program = finish;
  lives_on = !settings.shared_file.empty();
  listen_to_nvtx();
  setenv("CUDA_INJECTION64_PATH", own_path(), 1);
}

void check_free() { source.check_free(); }

std::string problem() { return source.problem; }

// The driver calls this from cuInit.
extern "C" int InitializeInjection() {
  collector::runtime_starts();
  if (finish_program && collector::active()) source.attach();
  driver_started = true;
  return 1;
}

}  // namespace rocnb::cuda
