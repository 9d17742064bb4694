#include "collector/session/session.h"

#include <algorithm>
#include <atomic>

#include "collector/clock.h"

namespace rocnb {
namespace {

std::atomic<OriginFinder> origin_finder;

}  // namespace

void set_origin_finder(OriginFinder finder) { origin_finder = finder; }

Session::Session(uint64_t id, const Settings& settings, const Catalog& catalog)
    : id_(id),
      catalog_(catalog),
      uses_gpu_(settings.gpu),
      sampling_(settings.pc_sampling),
      keeps_memory_(settings.memory),
      store_(settings.memory_budget),
      regions_(id, settings, store_, status_),
      samples_(catalog, store_, status_, settings.untraced) {
  status_.start_ns = now_ns();
}

void Session::note(std::string_view sentence) {
  const Text text = store_.intern(sentence);
  if (notes_.insert(text.id).second) store_.add(NoteRecord{text});
}

void Session::keep_image(const std::string& hash, std::shared_ptr<const std::string> bytes) {
  static const auto* layout = new std::string("image_bytes 1");
  if (!kept_images_.insert(hash).second) return;
  store_.add_table({*layout, bytes});
  store_.add(ImageRecord{static_cast<int64_t>(bytes->size()), store_.intern(hash)});
}

Origin Session::origin() {
  const OriginFinder find = origin_finder;
  return find ? find(*this) : Origin{};
}

Submission Session::submission() {
  Submission now{closed_ ? 0 : id_, recording(), thread_id(), now_ns(), current_call(), {}};
  if (now.recording && (now.of_other_task = regions_.leaves_out_task())) now.recording = false;
  if (now.recording) now.origin = origin();
  if (now.recording) now.task_range = regions_.task_range(now.origin.in_backward);
  return now;
}

bool Session::launch(const Submission& submission, DispatchRecord launch) {
  const bool recorded = submission.session == id_ && submission.recording;
  if (sampling_) samples_.expect(launch.dispatch_id, launch.symbol_id, recorded);
  if (!recorded) {
    status_.skipped_launches += submission.session == id_;
    status_.filtered |= submission.of_other_task;
    return false;
  }
  launch.thread = submission.thread;
  launch.launch_ns = submission.time_ns;
  launch.correlation_id = submission.call.correlation_id;
  launch.stream = submission.call.stream;
  submission.origin.copy_to(launch);
  launch.task_range = submission.task_range;
  describe_symbol(launch.symbol_id);
  launches_.emplace(launch.dispatch_id, launch);
  return true;
}

void Session::add_arguments(int64_t dispatch_id, std::string_view bytes) {
  if (bytes.empty() || store_.full()) return;
  std::string hex;
  for (const unsigned char byte : bytes)
    for (const int digit : {byte >> 4, byte & 15}) hex += "0123456789abcdef"[digit];
  store_.add(ArgumentsRecord{dispatch_id, store_.intern(hex)});
}

void Session::complete_launch(int64_t dispatch_id, int64_t start_ns, int64_t end_ns) {
  auto pending = launches_.extract(dispatch_id);
  if (!pending) return;
  DispatchRecord& launch = pending.mapped();
  launch.start_ns = start_ns;
  launch.end_ns = end_ns;
  if (dispatches_.offer(store_, launch, launch)) return;
  const int64_t duration = end_ns - start_ns;
  const OverflowRecord first{0, 0, duration, duration, launch.symbol_id, launch.gpu};
  auto& total = overflow_.try_emplace({launch.symbol_id, launch.gpu}, first).first->second;
  ++total.calls;
  total.total_ns += duration;
  total.min_ns = std::min(total.min_ns, duration);
  total.max_ns = std::max(total.max_ns, duration);
}

void Session::add_samples(const std::vector<SampleEvent>& events) {
  for (const int32_t symbol_id : samples_.add(events)) describe_symbol(symbol_id);
}

void Session::begin_copy(uint64_t token, const Submission& submission, CopyRecord copy) {
  if (submission.session != id_ || !submission.recording) return;
  copy.correlation_id = submission.call.correlation_id;
  copy.stream = submission.call.stream;
  copies_.emplace(token, copy);
}

void Session::complete_copy(uint64_t token, int64_t start_ns, int64_t end_ns) {
  auto pending = copies_.extract(token);
  if (!pending) return;
  pending.mapped().start_ns = start_ns;
  pending.mapped().end_ns = end_ns;
  keep(pending.mapped());
}

void Session::add_call(const Submission& entry, std::string_view name, int64_t end_ns) {
  const SinceLastCall since = std::exchange(since_last_call(), {});
  if (entry.session != id_ || !entry.recording) return;
  const Origin& from = entry.origin;
  status_.dropped_records +=
      !calls_.offer(store_, {entry.call.correlation_id, entry.time_ns, end_ns, since.operators},
                    {int32_t(entry.thread), store_.intern(name), from.operator_, from.python_file,
                     from.python_line, since.loaded_code});
}

void Session::add_memory(MemoryRecord record, std::string_view allocator) {
  if (!keeps_memory_ || closed_) return;
  record.time_ns = now_ns();
  record.allocator = store_.intern(allocator);
  (record.bytes > 0 ? origin() : Origin{}).copy_to(record);
  keep(record);
}

int32_t Session::stream_number(uint64_t stream) {
  return streams_.try_emplace(stream, streams_.size()).first->second;
}

void Session::close() {
  if (!std::exchange(closed_, true)) status_.end_ns = now_ns();
}

Batch Session::drain() {
  if (uses_gpu_) describe_gpus();
  for (const auto& [key, total] : std::exchange(overflow_, {})) store_.add(total);
  status_.pending_launches = launches_.size();
  status_.over_budget = store_.full();
  if (!closed_) status_.end_ns = now_ns();
  const auto totals = [](const StatusRecord& status) {
    return std::tie(status.pending_launches, status.skipped_launches, status.dropped_records,
                    status.invalid_samples, status.finished);
  };
  if (store_.empty() && totals(status_) == totals(drained_status_)) return {};
  store_.add(drained_status_ = status_);
  return store_.take();
}

Batch Session::finish() {
  close();
  for (const auto& [id, launch] : std::exchange(launches_, {}))
    store_.add(UnfinishedRecord{launch.symbol_id, launch.gpu});
  if (!copies_.empty()) {
    note(std::to_string(copies_.size()) + " copies never reported their end, and are left out.");
    status_.dropped_records += copies_.size();
  }
  status_.finished = true;
  return drain();
}

void Session::describe_symbol(int32_t symbol_id) {
  if (!described_symbols_.insert(symbol_id).second) return;
  const Symbol* symbol = catalog_.symbol(symbol_id);
  if (!symbol) return;
  SymbolRecord record = symbol->record;
  record.name = store_.intern(symbol->name);
  // The image is kept now because its code object may be unloaded before the session ends.
  if (const Image* image = catalog_.image(record.code_object_id)) {
    record.code_hash = store_.intern(image->hash);
    if (sampling_) keep_image(image->hash, {image->shared_from_this(), &image->bytes});
    if (const CompiledRecord* own = image->compiled(symbol->name))
      store_.add(CompiledRecord{symbol_id, own->vgpr_count, own->agprs, own->sgprs, own->spills});
  }
  store_.add(record);
}

void Session::describe_gpus() {
  const auto text = [&](const std::string& value) {
    return value.empty() ? Text{} : store_.intern(value);
  };
  for (; described_gpus_ < catalog_.gpus.size(); ++described_gpus_) {
    const Gpu& gpu = catalog_.gpus[described_gpus_];
    GpuRecord record = gpu.record;
    record.name = text(gpu.name);
    record.arch = text(gpu.arch);
    record.vendor = text(gpu.vendor);
    record.bus_address = text(gpu.bus_address);
    record.sampling_method = text(gpu.sampling_method);
    record.sampling_problem = text(gpu.sampling_problem);
    store_.add(record);
  }
}

}  // namespace rocnb
