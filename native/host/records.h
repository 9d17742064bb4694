// What the host side writes down. Native code is named by a file and an `offset`, its address in
// that file, which rocnb/collect/host/symbols.py turns into a function.
#pragma once

#include "collector/store/layout.h"

namespace rocnb::host {

// clang-format off
// Each moment at which regions or a pause turned recording off or on.
#define FIELDS(X) X(int64_t, time_ns)
ROCNB_RECORD(GateRecord, "gate", FIELDS);
#undef FIELDS

#define FIELDS(X) X(int64_t, thread) X(Text, name)
ROCNB_RECORD(OsThreadRecord, "os_threads", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, offset) X(int32_t, parent) X(Text, function) X(Text, file) X(int32_t, line)
ROCNB_RECORD(StackNodeRecord, "stack_nodes", FIELDS);
#undef FIELDS

// `frame_id` is a row of `stack_nodes`.
#define FIELDS(X) \
  X(int64_t, thread) X(int64_t, start_ns) X(int64_t, end_ns) X(int64_t, time_ns) \
  X(int32_t, frame_id) X(int32_t, count) X(Text, state)
ROCNB_RECORD(HostSampleRecord, "host_samples", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, thread) X(int64_t, start_ns) X(int64_t, end_ns) X(Text, python_file) \
  X(Text, input) X(Text, state) X(int32_t, python_line) X(int32_t, workers) \
  X(int8_t, compiling)
ROCNB_RECORD(HostLineRecord, "host_lines", FIELDS);
#undef FIELDS

// For a pthread function, `file` and `offset` are those of its caller.
#define FIELDS(X) \
  X(int64_t, thread) X(int64_t, offset) X(int32_t, parent) X(Text, function) X(Text, file) \
  X(int32_t, line)
ROCNB_RECORD(CallNodeRecord, "call_nodes", FIELDS);
#undef FIELDS

// These and `contention` come in instalments, so that a crash keeps most of them.
#define FIELDS(X) X(int64_t, count) X(int64_t, total_ns) X(int32_t, node)
ROCNB_RECORD(CallTotalRecord, "call_totals", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, thread) X(int64_t, address) X(int64_t, lock_offset) X(int64_t, offset) \
  X(int64_t, count) X(int64_t, wait_ns) X(int64_t, max_ns) X(Text, function) \
  X(Text, lock_file) X(Text, file)
ROCNB_RECORD(ContentionRecord, "contention", FIELDS);
#undef FIELDS

// Where a launched program is loaded, to make sense of uftrace's addresses.
#define FIELDS(X) X(int64_t, bias) X(Text, file) X(int8_t, forked) X(int8_t, has_python)
ROCNB_RECORD(ProgramRecord, "program", FIELDS);
#undef FIELDS

#define FIELDS(X) X(int64_t, ticks) X(int64_t, cpu_ns)
ROCNB_RECORD(SamplerCostRecord, "sampler_cost", FIELDS);
#undef FIELDS
// clang-format on

}  // namespace rocnb::host
