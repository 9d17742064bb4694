#include "cuda/work.h"

#include <algorithm>

namespace rocnb::cuda {
namespace {

// Far more than a GPU's queues and CUPTI's buffers can hold.
constexpr size_t kMostOpenEnded = 1 << 18;

std::pair<const char*, const char*> direction_of(uint8_t copy_kind) {
  switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return {"Memcpy HtoD", "host_to_device"};
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return {"Memcpy DtoH", "device_to_host"};
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return {"Memcpy HtoH", "host_to_host"};
    default:
      return {"Memcpy DtoD", "device_to_device"};
  }
}

// A capture counts its grids in threads, as AMD does, and in 32 bits.
uint32_t threads(Session& session, int32_t blocks, int32_t block) {
  const uint64_t count = uint64_t(blocks) * block;
  if (count > UINT32_MAX)
    session.note("Some grids have over 4,294,967,295 threads on one axis, and show that number.");
  return std::min<uint64_t>(count, UINT32_MAX);
}

template <typename Record>
const Record& as(const CUpti_Activity& activity) {
  return reinterpret_cast<const Record&>(activity);
}

}  // namespace

void Work::submit(const Submission& submission, bool one_kernel) {
  const int64_t id = submission.call.correlation_id;
  first_id_ = std::min(first_id_, id);
  if (!calls_.try_emplace(id, Call{submission, nullptr, one_kernel}).second) return;
  awaited_ += one_kernel && submission.recording;
  if (one_kernel) return;
  open_ended_.push_back(id);
  if (open_ended_.size() <= kMostOpenEnded) return;
  withdraw(open_ended_.front());
  open_ended_.pop_front();
}

void Work::set_module(int64_t id, const Module* module) {
  const auto call = calls_.find(id);
  if (call != calls_.end() && call->second.one_kernel) call->second.module = module;
}

void Work::withdraw(int64_t id) {
  if (const auto call = calls_.extract(id))
    awaited_ -= call.mapped().one_kernel && call.mapped().submission.recording;
}

void Work::withdraw_kernel(int64_t id) {
  const auto call = calls_.find(id);
  if (call != calls_.end() && call->second.one_kernel) withdraw(id);
}

void Work::add(Session& session, const CUpti_Activity& activity) {
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return add_kernel(session, as<CUpti_ActivityKernel9>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CUpti_ActivityMemcpy5>(activity);
      const auto [name, kind] = direction_of(copy.copyKind);
      return add_copy(session, copy, name, kind);
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return add_copy(session, as<CUpti_ActivityMemcpyPtoP4>(activity), "Memcpy PtoP",
                      "device_to_device");
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return add_copy(session, as<CUpti_ActivityMemset4>(activity), "Memset", "fill");
  }
}

const Work::Call* Work::find(Session& session, uint32_t id) const {
  const auto call = calls_.find(id);
  if (call != calls_.end()) return &call->second;
  // A smaller id is of a call that another thread began before the session.
  if (id == 0 || id > first_id_) {
    ++session.status().dropped_records;
    session.note(
        "Some GPU work is left out, because no call on the host submitted it, as with a graph "
        "that a kernel launches.");
  }
  return nullptr;
}

template <typename Record>
Submission Work::on_stream(Session& session, const Call& call, const Record& record) const {
  Submission submission = call.submission;
  if (submission.recording)
    submission.call.stream =
        session.stream_number(null_streams_.count(record.streamId) ? 0 : record.streamId + 1ull);
  return submission;
}

void Work::add_kernel(Session& session, const CUpti_ActivityKernel9& kernel) {
  const Call* call = find(session, kernel.correlationId);
  if (!call) return;
  DispatchRecord launch;
  launch.dispatch_id = ++launches_;
  launch.symbol_id = code.symbol_id(session, kernel, call->module, call->submission.recording);
  launch.gpu = kernel.deviceId;
  launch.queue = kUnknown;
  launch.lds_bytes = kernel.staticSharedMemory + kernel.dynamicSharedMemory;
  launch.scratch_bytes = kernel.localMemoryPerThread;
  launch.grid_x = threads(session, kernel.gridX, kernel.blockX);
  launch.grid_y = threads(session, kernel.gridY, kernel.blockY);
  launch.grid_z = threads(session, kernel.gridZ, kernel.blockZ);
  launch.workgroup_x = kernel.blockX;
  launch.workgroup_y = kernel.blockY;
  launch.workgroup_z = kernel.blockZ;
  // The last flush also gives the records of work that has not ended, with no times.
  if (session.launch(on_stream(session, *call, kernel), launch) && kernel.start && kernel.end)
    session.complete_launch(launch.dispatch_id, kernel.start, kernel.end);
  if (call->one_kernel) withdraw(kernel.correlationId);
}

template <typename Record>
void Work::add_copy(Session& session, const Record& record, const char* name, const char* kind) {
  const Call* call = find(session, record.correlationId);
  if (!call) return;
  CopyRecord copy;
  copy.name = session.store().intern(name);
  copy.kind = session.store().intern(kind);
  copy.bytes = record.bytes;
  copy.gpu = record.deviceId;
  const uint64_t token = ++copies_;
  session.begin_copy(token, on_stream(session, *call, record), copy);
  if (record.start && record.end) session.complete_copy(token, record.start, record.end);
}

void Work::give_up(Session& session) {
  DispatchRecord launch;
  launch.symbol_id = launch.gpu = kUnknown;
  for (const auto& [id, call] : std::exchange(calls_, {})) {
    if (!call.one_kernel) continue;
    launch.dispatch_id = ++launches_;
    session.launch(call.submission, launch);
  }
  first_id_ = INT64_MAX;
  awaited_ = 0;
}

}  // namespace rocnb::cuda
