// ROCr's sampling sessions. Calls in an order that would hang a real one, or lose samples, abort.
#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "sim/config.h"
#include "sim/hardware/sampler.h"
#include "sim/rocr/queues.h"

namespace sim {
namespace {

using RawSample = perf_sample_snapshot_v1_t;

struct Session {
  enum State { kCreated, kFlushed, kRunning, kStopped };

  int gpu;
  bool stochastic;
  ReceiveSamples receive;
  void* data;
  std::atomic<State> state{kCreated};
  std::thread reader{};
  std::vector<Sample> left{};
};

std::mutex sessions_mutex;
auto& sessions = *new std::map<HsaHandle, Session*>;

Session& session_of(HsaHandle handle) {
  const std::lock_guard lock(sessions_mutex);
  return *sessions.at(handle);
}

uint32_t snapshot_of(const Outcome& outcome) {
  constexpr uint32_t kLds = 5, kLostArbiter = 6, kPipeFull = 7, kOtherWait = 8;
  // The GPU's bit for each of the SDK's pipes. It has none for direct LDS or for branches.
  constexpr uint32_t kArbiterBit[] = {1 << 7, 1 << 6, 1 << 3, 0, 1 << 5, 1 << 4, 1 << 2, 2, 1, 0};
  const uint32_t pipe = outcome.pipe ? kArbiterBit[__builtin_ctz(outcome.pipe)] : 0;
  const bool issued = !outcome.stall_reason;
  const uint32_t type = outcome.instruction_type - (outcome.instruction_type > kLds ? 2 : 1);
  uint32_t word =
      1 | issued << 1 | type << 3 | ((issued ? kOtherWait : outcome.stall_reason) - 1) << 7;
  if (issued || outcome.stall_reason >= kLostArbiter) word |= pipe << 10;
  if (outcome.stall_reason == kPipeFull) word |= pipe << 18;
  return word;
}

RawSample encode(const Sample& sample, bool stochastic) {
  const Faults faults = next_faults();
  RawSample raw{};
  raw.exec_mask = sample.exec_mask;
  raw.timestamp = sample.time_ns;
  if (!faults.uncorrelated) {
    raw.pc = sample.load_base + sample.outcome.offset;
    raw.correlation_id = uint64_t{sample.doorbell} << 32 | sample.slot;
  }
  if (!stochastic || faults.invalid) return raw;
  raw.perf_snapshot_data = snapshot_of(sample.outcome);
  raw.perf_snapshot_data1 = sample.wave_count;
  // A gfx950 reports some samples eight bytes late, and marks them.
  if (arch() == std::string_view("gfx950") && sample.outcome.offset % 8)
    raw.pc += 8, raw.perf_snapshot_data1 |= 1u << 31;
  return raw;
}

void deliver(const Session& session, const std::vector<Sample>& samples) {
  if (samples.empty()) return;
  std::vector<RawSample> raw;
  for (const Sample& sample : samples) raw.push_back(encode(sample, session.stochastic));
  const size_t room = std::min<size_t>(number_setting("buffer_samples", raw.size()), raw.size());
  const auto copy = [](void* source, size_t bytes, void* destination) -> int32_t {
    std::memcpy(destination, source, bytes);
    return HSA_STATUS_SUCCESS;
  };
  session.receive(session.data, room * sizeof(RawSample), raw.size() - room, copy, raw.data());
}

}  // namespace

SIM_EXPORT int32_t hsa_ven_amd_pcs_create(HsaHandle agent, int32_t method, int32_t, size_t interval,
                                          size_t, size_t, ReceiveSamples receive, void* data,
                                          HsaHandle* handle) {
  *handle = next_session_number();
  const int gpu = agent - rocr_agent(0);
  const bool stochastic = method == HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1;
  if (setting("no_late_sampling") ||
      !claim_sampler(gpu, stochastic ? kStochastic : kHostTrap, interval))
    return HSA_STATUS_ERROR;
  const std::lock_guard lock(sessions_mutex);
  sessions[*handle] = new Session{gpu, stochastic, receive, data};
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_ven_amd_pcs_start(HsaHandle handle) {
  Session& session = session_of(handle);
  if (session.state.exchange(Session::kRunning) != Session::kFlushed) std::abort();
  run_sampler(session.gpu, true);
  session.reader = std::thread([&session] {
    while (session.state == Session::kRunning) {
      deliver(session, take_samples(session.gpu));
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  });
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_ven_amd_pcs_stop(HsaHandle handle) {
  Session& session = session_of(handle);
  session.state = Session::kStopped;
  session.reader.join();
  session.left = take_samples(session.gpu);
  run_sampler(session.gpu, false);
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_ven_amd_pcs_flush(HsaHandle handle) {
  Session& session = session_of(handle);
  if (session.state == Session::kRunning) std::abort();
  while (setting("flush_hangs")) std::this_thread::sleep_for(std::chrono::seconds(1));
  if (session.state == Session::kCreated) session.state = Session::kFlushed;
  deliver(session, std::exchange(session.left, {}));
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT int32_t hsa_ven_amd_pcs_destroy(HsaHandle handle) {
  const std::unique_ptr<Session> session(&session_of(handle));
  release_sampler(session->gpu);
  const std::lock_guard lock(sessions_mutex);
  sessions.erase(handle);
  return HSA_STATUS_SUCCESS;
}

}  // namespace sim
