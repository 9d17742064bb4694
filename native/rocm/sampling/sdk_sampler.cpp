#include "rocm/sampling/sdk_sampler.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "collector/collector.h"
#include "rocm/code/code_objects.h"
#include "rocm/queues/bypass.h"
#include "rocm/tracing/retained.h"

namespace rocnb::rocm {
namespace {

using namespace std::chrono_literals;

// Small, since the SDK clears many times this much memory at every flush.
constexpr size_t kBufferBytes = 512 << 10;
// What ROCr holds for one GPU between flushes. The SDK drops any more without a word. Later
// releases give each chiplet a share of its own, which a small grid can fill alone.
constexpr uint64_t kDeviceBufferSamples = 32768;

std::atomic<double> kept_share{1};
std::atomic<uint64_t> arrived;
std::array<std::atomic<uint64_t>, kChipletMask + 1> arrived_from_chiplet;

template <typename Record>
void add(SampleBatch& batch, const void* payload) {
  if (!has_size<Record>(payload)) return batch.add_lost(1);
  const auto& sample = *static_cast<const Record*>(payload);
  ++arrived_from_chiplet[sample.hw_id & kChipletMask];
  batch.add(sample);
}

// The SDK runs this on one thread at a time.
void on_samples(Handle, Handle, rocprofiler_record_header_t** headers, size_t count, void*,
                uint64_t dropped_so_far) {
  static uint64_t dropped_before;
  SampleBatch batch(kept_share);
  batch.add_lost(dropped_so_far - std::exchange(dropped_before, dropped_so_far));
  for (size_t i = 0; i < count; ++i) {
    const auto [category, kind, payload] = *headers[i];
    if (category != ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING) continue;
    if (kind == ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE)
      add<StochasticRecord>(batch, payload);
    else if (kind == ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE)
      add<HostTrapRecord>(batch, payload);
    else if (kind == ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE)
      batch.add_invalid();
    else
      batch.add_lost(1);
  }
  arrived += count;
  count_retained(count * kRetainedPerSample);
  batch.deliver();
}

}  // namespace

SdkSampler::SdkSampler(const Settings& wanted) {
  const TemporaryVariable beta("ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "1");
  check(sdk().create_buffer(context_, kBufferBytes, kBufferBytes / 2,
                            ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_samples, nullptr, &buffer_),
        "create a buffer");
  for (Gpu& gpu : gpus_) {
    const auto offer = choose_sampling(gpu, wanted);
    if (!offer) continue;
    if (sdk().configure_pc_sampling_service(
            context_, agents()[gpu.record.gpu].handle, offer->method_id, offer->unit,
            gpu.record.sampling_interval, buffer_, 0) == ROCPROFILER_STATUS_SUCCESS) {
      sampled_ = &gpu;
      expect_sdk_tax();
    } else {
      gpu.sampling_method.clear();
      gpu.sampling_problem = "refused";
    }
  }
  collector::Lock().catalog().gpus = gpus_;
}

void SdkSampler::begin(const Settings& settings) {
  if (sampled_) kept_share = share_to_keep(sampled_->record.sampling_interval, settings);
}

void SdkSampler::start() {
  if (!sampled_ || flusher_) return;
  check(start_context(context_), "start PC sampling");
  // After its first flush or stop, ROCr no longer empties the device's buffer by itself.
  flusher_ = std::make_unique<Periodic>([this] { return flush(); });
}

void SdkSampler::stop() {
  if (!flusher_) return;
  flusher_.reset();
  flush();
  stop_context(context_);
  flush();
}

bool SdkSampler::is_shared() const {
  return std::any_of(gpus_.begin(), gpus_.end(),
                     [](const Gpu& gpu) { return gpu.sampling_problem == "adopted"; });
}

std::chrono::microseconds SdkSampler::flush() {
  if (!any_code_object_loaded()) return 1ms;
  sdk().flush_buffer(buffer_);
  uint64_t count = arrived.exchange(0);
  for (auto& own : arrived_from_chiplet)
    count = std::max(count, own.exchange(0) * sampled_->record.xcds);
  if (count >= kDeviceBufferSamples)
    collector::note(
        "Samples came as fast as the GPU's buffer could be emptied, and ROCm does not report what "
        "it drops. Counts may be low: use a larger --pc-sampling-interval.");
  if (count > kDeviceBufferSamples / 32) return 1ms;
  // At the default intervals, the device's buffer takes over 50 ms to fill.
  const uint64_t interval = sampled_->record.sampling_interval;
  return interval == default_interval(sampled_->sampling_method) ? 20ms : 10ms;
}

}  // namespace rocnb::rocm
