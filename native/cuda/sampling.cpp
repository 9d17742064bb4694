#include "cuda/sampling.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <future>
#include <stdexcept>

#include "collector/collector.h"
#include "collector/periodic.h"
#include "cuda/gpus.h"

namespace rocnb::cuda {
namespace {

// In cycles, on every SM: about a hundred samples from a kernel of 30 microseconds.
constexpr uint64_t kDefaultInterval = 1 << 16;
constexpr size_t kPlacesAtOnce = 16384, kHardwareBytes = 128 << 20, kScratchBytes = 16 << 20;
constexpr uint64_t kDecoderSleepMs = 10;
constexpr std::string_view kReasonPrefix = "smsp__pcsamp_warps_issue_stalled_";

// Each reason has a "not_issued" twin, which counts some of the same samples again.
std::map<uint32_t, std::string> query_reasons(CudaContext context) {
  size_t count = 0;
  CUpti_PCSamplingGetNumStallReasonsParams how_many{sizeof how_many, nullptr, context, &count};
  check(api().cuptiPCSamplingGetNumStallReasons(&how_many), "count the stall reasons");
  std::vector<uint32_t> indices(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
  std::vector<char*> names;
  for (auto& text : texts) names.push_back(text.data());
  CUpti_PCSamplingGetStallReasonsParams which{sizeof which, nullptr,        context,
                                              count,        indices.data(), names.data()};
  check(api().cuptiPCSamplingGetStallReasons(&which), "list the stall reasons");
  std::map<uint32_t, std::string> reasons;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view name = names[i];
    if (name.rfind(kReasonPrefix, 0) == 0 && name.find("_not_issued") == name.npos)
      reasons.emplace(indices[i], name.substr(kReasonPrefix.size()));
  }
  if (reasons.empty())
    throw std::runtime_error(
        "CUPTI lists no stall reasons for this GPU. Install the CUPTI of the driver's own CUDA "
        "release, or leave out block 21.");
  return reasons;
}

uint64_t chosen_interval(const Settings& settings) {
  for (const uint64_t interval : {settings.pc_sampling_interval, settings.default_interval})
    if (interval) return interval;
  return kDefaultInterval;
}

// A running kernel may be waiting for the very launch that is held up here.
void await_idle(CudaContext context, uint64_t seconds) {
  std::packaged_task<void()> task([context] { synchronise({context}); });
  const std::future<void> idle = task.get_future();
  background_thread([shared = std::make_shared<decltype(task)>(std::move(task))] {
    (*shared)();
  }).detach();
  if (idle.wait_for(std::chrono::seconds(std::max<uint64_t>(seconds, 1))) !=
      std::future_status::ready)
    throw std::runtime_error(
        "The sampler must wait for the GPU where recording goes on or off, and it stayed busy "
        "for longer than --wait.");
}

}  // namespace

Sampling::Sampling(const Settings& settings, Code& code)
    : code_(code), interval_(chosen_interval(settings)), wait_seconds_(settings.wait) {
  // CUPTI looks for this on the search path, which may hold another release's copy or none.
  const std::string& cupti = api().cupti_path;
  dlopen((cupti.substr(0, cupti.rfind('/') + 1) + "libnvperf_host.so").c_str(), RTLD_LAZY);
}

void Sampling::join(CudaContext context) {
  const std::lock_guard lock(mutex_);
  const Current current(context);
  enable(context, samplers_[context]);
}

void Sampling::before_launch(CudaContext context, bool recorded) {
  const std::lock_guard lock(mutex_);
  set_running(context, samplers_[context], recorded);
}

void Sampling::before_unload() {
  const std::lock_guard lock(mutex_);
  for (auto& [context, sampler] : samplers_)
    if (sampler.running) set_running(context, sampler, false);
}

void Sampling::set_running(CudaContext context, Sampler& sampler, bool running) {
  if (sampler.failed || (sampler.enabled && sampler.running == running)) return;
  const Current current(context);
  try {
    await_idle(context, wait_seconds_);
    if (!sampler.enabled) enable(context, sampler);
    if (sampler.running && !running) stop(context, sampler);
    if (!sampler.running && running) start(context, sampler);
  } catch (const std::exception& problem) {
    sampler.failed = true;
    collector::note(std::string(problem.what()) + " Samples are missing from this profile.");
  }
}

void Sampling::leave(CudaContext only) {
  const std::lock_guard lock(mutex_);
  for (auto& [context, sampler] : samplers_) {
    if ((only && context != only) || !sampler.enabled) continue;
    const Current current(context);
    try {
      if (sampler.running) stop(context, sampler);
    } catch (const std::exception& problem) {
      collector::note(std::string(problem.what()) + " Samples are missing from this profile.");
    }
    CUpti_PCSamplingEnableParams which{sizeof which, nullptr, context};
    api().cuptiPCSamplingDisable(&which);
    sampler = {};
    sampler.failed = !only;  // no later launch may start it again
  }
}

void Sampling::enable(CudaContext context, Sampler& sampler) {
  CUpti_PCSamplingEnableParams which{sizeof which, nullptr, context};
  check(api().cuptiPCSamplingEnable(&which), "sample this GPU");
  sampler.enabled = true;
  sampler.reason_names = query_reasons(context);
  std::vector<uint32_t> indices;
  for (const auto& [index, name] : sampler.reason_names) indices.push_back(index);
  sampler.reasons.resize(kPlacesAtOnce * indices.size());
  sampler.places.resize(kPlacesAtOnce);
  for (size_t i = 0; i < kPlacesAtOnce; ++i) {
    sampler.places[i].size = sizeof(CUpti_PCSamplingPCData);
    sampler.places[i].stallReason = &sampler.reasons[i * indices.size()];
  }
  sampler.data.size = sizeof sampler.data;
  sampler.data.collectNumPcs = kPlacesAtOnce;
  sampler.data.pPcData = sampler.places.data();
#define ATTRIBUTE(name, ...)                                             \
  {                                                                      \
    CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name, 0, { __VA_ARGS__ } \
  }
  CUpti_PCSamplingConfigurationInfo attributes[] = {
      ATTRIBUTE(STALL_REASON, indices.size(), uintptr_t(indices.data())),
      ATTRIBUTE(SAMPLING_PERIOD, uint64_t(__builtin_ctzll(interval_))),
      ATTRIBUTE(HARDWARE_BUFFER_SIZE, kHardwareBytes),
      ATTRIBUTE(SCRATCH_BUFFER_SIZE, kScratchBytes),
      ATTRIBUTE(SAMPLING_DATA_BUFFER, uintptr_t(&sampler.data)),
      ATTRIBUTE(ENABLE_START_STOP_CONTROL, 1),
      ATTRIBUTE(COLLECTION_MODE, CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS),
      ATTRIBUTE(WORKER_THREAD_PERIODIC_SLEEP_SPAN, kDecoderSleepMs),
  };
#undef ATTRIBUTE
  CUpti_PCSamplingConfigurationInfoParams all{sizeof all, nullptr, context, std::size(attributes),
                                              attributes};
  check(api().cuptiPCSamplingSetConfigurationAttribute(&all), "set up sampling");
  start(context, sampler);  // the first start is slow, and better not spent inside a region
}

void Sampling::start(CudaContext context, Sampler& sampler) {
  CUpti_PCSamplingEnableParams which{sizeof which, nullptr, context};
  check(api().cuptiPCSamplingStart(&which), "start sampling");
  sampler.running = true;
}

// Stopping fills the buffer once. Each further read replaces what is in it.
void Sampling::stop(CudaContext context, Sampler& sampler) {
  CUpti_PCSamplingEnableParams which{sizeof which, nullptr, context};
  CUpti_PCSamplingGetDataParams more{sizeof more, nullptr, context, &sampler.data};
  const auto check_read = [&](CuptiResult result) {
    if (result != CUPTI_ERROR_OUT_OF_MEMORY) check(result, "read the samples");
    sampler.data.hardwareBufferFull |= result == CUPTI_ERROR_OUT_OF_MEMORY;
    take(sampler);
  };
  sampler.running = false;
  check_read(api().cuptiPCSamplingStop(&which));
  do {
    sampler.data.droppedSamples = 0;
    check_read(api().cuptiPCSamplingGetData(&more));
  } while (sampler.data.totalNumPcs && !sampler.data.hardwareBufferFull);
}

void Sampling::take(const Sampler& sampler) {
  // After a wait that failed, it holds the samples of launches that were not recorded too.
  if (sampler.failed) return;
  const collector::Lock lock;
  if (delivered_) return;
  dropped_ += sampler.data.droppedSamples;
  overflowed_ |= sampler.data.hardwareBufferFull;
  for (size_t i = 0; i < sampler.data.totalNumPcs; ++i) {
    const CUpti_PCSamplingPCData& place = sampler.places[i];
    Counts& counts =
        counts_[{code_.era(), place.cubinCrc, place.functionName ? place.functionName : ""}];
    for (size_t j = 0; j < place.stallReasonCount; ++j) {
      const auto [index, samples] = place.stallReason[j];
      const auto name = sampler.reason_names.find(index);
      if (samples && name != sampler.reason_names.end())
        counts[{place.pcOffset, name->second}] += samples;
    }
  }
}

std::set<uint64_t> Sampling::crcs() const {
  std::set<uint64_t> all;
  for (const auto& [function, counts] : counts_) all.insert(std::get<1>(function));
  return all;
}

void Sampling::deliver(Session& session) {
  delivered_ = true;
  Store& store = session.store();
  std::map<std::string, int32_t> states;
  std::map<std::pair<int32_t, int64_t>, int32_t> instructions;
  const auto instruction_id = [&](int32_t code_object_id, int64_t offset) {
    if (code_object_id == kUnknown) return kUnknown;
    const auto [entry, added] =
        instructions.try_emplace({code_object_id, offset}, instructions.size());
    if (added) store.add(InstructionRecord{offset, code_object_id});
    return entry->second;
  };
  for (const auto& [function, counts] : std::exchange(counts_, {})) {
    const auto& [era, crc, name] = function;
    const Place place = code_.place(session, era, crc, name);
    for (auto [key, count] : counts) {
      const auto& [offset, reason] = key;
      const auto [state, new_state] = states.try_emplace(reason, states.size());
      const bool issued = reason == "selected";
      if (new_state)
        store.add(WaveStateRecord{issued ? Text{} : store.intern(reason), Text{}, UINT16_MAX,
                                  UINT16_MAX, issued});
      const int32_t instruction = instruction_id(place.code_object_id, place.start + offset);
      for (int32_t part; (part = std::min<uint64_t>(count, INT32_MAX)); count -= part)
        store.add(SampleRecord{kUnknown, place.symbol_id, instruction, state->second, part});
    }
  }
  session.status().dropped_records += dropped_;
  if (dropped_ || overflowed_)
    session.note(
        "Samples came faster than the GPU could store them, so counts are low or missing. Use a "
        "larger --pc-sampling-interval.");
}

}  // namespace rocnb::cuda
