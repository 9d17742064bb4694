#include "collector/session/samples.h"

#include <algorithm>

namespace rocnb {

void Samples::expect(int64_t dispatch_id, int32_t symbol_id, bool recorded) {
  if (store_.full()) return;
  if (symbols_.empty()) first_dispatch_id_ = dispatch_id;
  // Threads report their ids out of order.
  for (; dispatch_id < first_dispatch_id_; --first_dispatch_id_) symbols_.push_front(kNotSeen);
  const auto position = static_cast<size_t>(dispatch_id - first_dispatch_id_);
  if (position >= symbols_.size()) symbols_.resize(position + 1, kNotSeen);
  symbols_[position] = recorded ? symbol_id : kNotRecorded;
}

std::set<int32_t> Samples::add(const std::vector<SampleEvent>& events) {
  std::vector<SampleRecord> records;
  std::set<int32_t> by_address;
  for (const SampleEvent& event : events) {
    const int32_t launched = untraced_ ? kUnknown : symbol_of(event.dispatch_id);
    if (launched == kNotRecorded) continue;
    if (store_.full()) {
      ++status_.dropped_records;
      continue;
    }
    const int32_t symbol_id =
        launched >= 0 ? launched : catalog_.symbol_at(event.code_object_id, event.offset);
    if (launched == kUnknown) by_address.insert(symbol_id);
    const int32_t instruction = instruction_id(event), state = state_id(event);
    if (launched != kNotSeen)
      records.push_back({event.dispatch_id, symbol_id, instruction, state, 1, event.exec_mask, true,
                         event.wave_count});
    else
      status_.dropped_records +=
          !store_.offer(StraySampleRecord{event.time_ns, symbol_id, instruction, state, 1,
                                          event.exec_mask, true, event.wave_count});
  }
  const auto key = [](const SampleRecord& record) {
    return std::tie(record.dispatch_id, record.instruction_id, record.state, record.exec_mask,
                    record.wave_count);
  };
  std::sort(records.begin(), records.end(),
            [&](const auto& left, const auto& right) { return key(left) < key(right); });
  for (size_t first = 0, next; first < records.size(); first = next) {
    SampleRecord& sum = records[first];
    for (next = first + 1; next < records.size() && key(records[next]) == key(sum); ++next)
      sum.count += records[next].count;
    if (!store_.offer(sum)) status_.dropped_records += sum.count;
  }
  return by_address;
}

int32_t Samples::symbol_of(int64_t dispatch_id) const {
  const auto position = static_cast<size_t>(dispatch_id - first_dispatch_id_);
  return position < symbols_.size() ? symbols_[position] : kNotSeen;
}

int32_t Samples::instruction_id(const SampleEvent& event) {
  if (event.code_object_id == kUnknown) return kUnknown;
  const uint64_t key = uint64_t(event.code_object_id) << 32 | static_cast<uint32_t>(event.offset);
  const auto [entry, added] = instructions_.try_emplace(key, instructions_.size());
  if (added) store_.add(InstructionRecord{event.offset, event.code_object_id});
  return entry->second;
}

int32_t Samples::state_id(const SampleEvent& event) {
  const uint32_t pipes = uint32_t{event.pipes_issuing} << 16 | event.pipes_stalled;
  const auto [entry, added] = states_.try_emplace(
      {pipes, event.issued, event.reason, event.instruction_type}, states_.size());
  if (added) {
    const auto text = [&](const char* name) { return name ? store_.intern(name) : Text{}; };
    store_.add(WaveStateRecord{text(event.reason), text(event.instruction_type),
                               event.pipes_issuing, event.pipes_stalled, event.issued});
  }
  return entry->second;
}

}  // namespace rocnb
