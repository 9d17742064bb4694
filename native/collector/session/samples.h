// PC samples: kept only for recorded launches, and added up as they arrive.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "collector/catalog.h"
#include "collector/store/records.h"
#include "collector/store/store.h"

namespace rocnb {

struct SampleEvent {
  int64_t dispatch_id = kUnknown;
  int64_t time_ns = 0;
  int32_t code_object_id = kUnknown;
  int64_t offset = 0;
  uint64_t exec_mask = 0;
  int8_t wave_count = kUnknown;  // on the compute unit
  int8_t issued = kUnknown;
  // Names are compared by address, so they must outlive the session.
  const char* reason = nullptr;
  const char* instruction_type = nullptr;
  uint16_t pipes_issuing = 0;
  uint16_t pipes_stalled = 0;
};

class Samples {
 public:
  // Where launches are `untraced`, every sample is kept, under the kernel that holds its address.
  Samples(const Catalog& catalog, Store& store, StatusRecord& status, bool untraced)
      : catalog_(catalog), store_(store), status_(status), untraced_(untraced) {}

  void expect(int64_t dispatch_id, int32_t symbol_id, bool recorded);
  // Gives the kernels that it knew by a sample's address alone.
  std::set<int32_t> add(const std::vector<SampleEvent>& events);

 private:
  static constexpr int32_t kNotRecorded = -2;
  static constexpr int32_t kNotSeen = -3;

  int32_t symbol_of(int64_t dispatch_id) const;
  int32_t instruction_id(const SampleEvent& event);
  int32_t state_id(const SampleEvent& event);

  const Catalog& catalog_;
  Store& store_;
  StatusRecord& status_;
  const bool untraced_;
  // Dispatch ids are dense, so a position stands for an id.
  std::deque<int32_t> symbols_;
  int64_t first_dispatch_id_ = 0;
  std::unordered_map<uint64_t, int32_t> instructions_;
  std::map<std::tuple<uint32_t, int8_t, const char*, const char*>, int32_t> states_;
};

}  // namespace rocnb
