#include "cuda/work.h"

#include <algorithm>

namespace rocnb::cuda {
namespace {

// In later calls: far more than a GPU's queues and CUPTI's buffers can hold.
constexpr size_t kOpenEndedAge = 1 << 18;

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

Flag is_pageable(const CUpti_ActivityMemcpy5& copy) {
  const auto either = [&](uint8_t kind) { return copy.srcKind == kind || copy.dstKind == kind; };
  if (either(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)) return {1};
  return either(CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN) ? Flag{} : Flag{0};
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
  const auto place = place_of(id);
  if (place != calls_.end() && place->id() == id) return;
  calls_.insert(place, {submission, nullptr, one_kernel, false});
  awaited_ += one_kernel && submission.recording;
}

std::deque<Work::Call>::iterator Work::place_of(int64_t id) {
  if (calls_.empty() || calls_.back().id() < id) return calls_.end();
  if (calls_.back().id() == id) return calls_.end() - 1;
  return std::partition_point(calls_.begin(), calls_.end(),
                              [&](const Call& call) { return call.id() < id; });
}

Work::Call* Work::find(int64_t id) {
  const auto place = place_of(id);
  return place != calls_.end() && place->id() == id && !place->over ? &*place : nullptr;
}

void Work::end(Call& call) {
  call.over = true;
  awaited_ -= call.one_kernel && call.submission.recording;
}

void Work::set_module(int64_t id, const Module* module) {
  if (Call* call = find(id); call && call->one_kernel) call->module = module;
}

const Module* Work::module_of(int64_t id) {
  const Call* call = find(id);
  return call ? call->module : nullptr;
}

void Work::set_arguments(int64_t id, std::string bytes) {
  if (find(id)) arguments_[id] = std::move(bytes);
}

void Work::withdraw(int64_t id) {
  if (Call* call = find(id)) end(*call);
}

void Work::withdraw_kernel(int64_t id) {
  if (Call* call = find(id); call && call->one_kernel) end(*call);
}

void Work::forget_old_calls() {
  if (calls_.size() < 2 * kept_calls_ + kOpenEndedAge / 4) return;
  size_t age = calls_.size();
  const auto is_old = [&](const Call& call) {
    return (age-- > kOpenEndedAge && !call.one_kernel) || call.over;
  };
  calls_.erase(std::remove_if(calls_.begin(), calls_.end(), is_old), calls_.end());
  kept_calls_ = calls_.size();
}

void Work::add(Session& session, const CUpti_Activity& activity) {
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return add_kernel(session, as<CUpti_ActivityKernel9>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CUpti_ActivityMemcpy5>(activity);
      const auto [name, kind] = direction_of(copy.copyKind);
      return add_copy(session, copy, name, kind, is_pageable(copy));
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return add_copy(session, as<CUpti_ActivityMemcpyPtoP4>(activity), "Memcpy PtoP",
                      "device_to_device");
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return add_copy(session, as<CUpti_ActivityMemset4>(activity), "Memset", "fill");
  }
}

Work::Call* Work::submitter(Session& session, uint32_t id) {
  if (Call* call = find(id)) return call;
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
  Call* call = submitter(session, kernel.correlationId);
  if (!call) return;
  const SymbolRecord& symbol =
      code.symbol(session, kernel, call->module, call->submission.recording);
  DispatchRecord launch;
  launch.dispatch_id = ++launches_;
  launch.symbol_id = symbol.symbol_id;
  launch.gpu = kernel.deviceId;
  launch.queue = kUnknown;
  launch.lds_bytes = kernel.staticSharedMemory + kernel.dynamicSharedMemory;
  launch.scratch_bytes = symbol.scratch_bytes;
  launch.grid_x = threads(session, kernel.gridX, kernel.blockX);
  launch.grid_y = threads(session, kernel.gridY, kernel.blockY);
  launch.grid_z = threads(session, kernel.gridZ, kernel.blockZ);
  launch.workgroup_x = kernel.blockX;
  launch.workgroup_y = kernel.blockY;
  launch.workgroup_z = kernel.blockZ;
  // The last flush also gives the records of work that has not ended, with no times.
  if (session.launch(on_stream(session, *call, kernel), launch) && kernel.start && kernel.end)
    session.complete_launch(launch.dispatch_id, kernel.start, kernel.end);
  if (const auto given = arguments_.extract(call->id()))
    session.add_arguments(launch.dispatch_id, given.mapped());
  if (call->one_kernel) end(*call);
}

template <typename Record>
void Work::add_copy(Session& session, const Record& record, const char* name, const char* kind,
                    Flag pageable) {
  Call* call = submitter(session, record.correlationId);
  if (!call) return;
  CopyRecord copy;
  copy.name = session.store().intern(name);
  copy.kind = session.store().intern(kind);
  copy.bytes = record.bytes;
  copy.gpu = record.deviceId;
  copy.pageable = pageable;
  const uint64_t token = ++copies_;
  session.begin_copy(token, on_stream(session, *call, record), copy);
  if (record.start && record.end) session.complete_copy(token, record.start, record.end);
}

void Work::give_up(Session& session) {
  DispatchRecord launch;
  launch.symbol_id = launch.gpu = kUnknown;
  for (const Call& call : std::exchange(calls_, {})) {
    if (!call.one_kernel || call.over) continue;
    launch.dispatch_id = ++launches_;
    session.launch(call.submission, launch);
  }
  first_id_ = INT64_MAX;
  awaited_ = 0;
}

}  // namespace rocnb::cuda
