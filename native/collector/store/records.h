// What a session writes down. Columns are named and typed as in rocnb/capture/schema.py.
#pragma once

#include "collector/store/layout.h"

namespace rocnb {

// clang-format off
// The place in the user's program. `module_id` and `operator_call` are rows of tables in
// pytorch/records.h.
#define ROCNB_PLACE(X) \
  X(Text, operator_) X(Text, python_file) X(int32_t, python_line) X(Text, library_file) \
  X(int32_t, library_line) X(int32_t, module_id)
#define ROCNB_ORIGIN(X) ROCNB_PLACE(X) X(int32_t, operator_call)

// `began_ns` is when its program was loaded, on the clock of files.
#define FIELDS(X) \
  X(int64_t, pid) X(int64_t, began_ns) X(Text, host) X(int32_t, rank) X(int32_t, world_size)
ROCNB_RECORD(ProcessRecord, "processes", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, sampling_interval) X(Text, sampling_method) X(Text, sampling_problem) \
  X(Text, name) X(Text, arch) X(Text, vendor) X(Text, bus_address) \
  X(int32_t, compute_units) X(int32_t, simds_per_cu) X(int32_t, waves_per_simd) \
  X(int32_t, wave_size) X(int32_t, lds_bytes) X(int32_t, clock_mhz) X(int32_t, xcds) \
  X(int32_t, shader_engines) X(int16_t, gpu)
ROCNB_RECORD(GpuRecord, "gpus", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, offset) X(int32_t, symbol_id) X(int32_t, code_object_id) X(Text, name) \
  X(Text, code_hash) X(int32_t, vgprs) X(int32_t, agprs) X(int32_t, sgprs) \
  X(int32_t, lds_bytes) X(int32_t, scratch_bytes)
ROCNB_RECORD(SymbolRecord, "symbols", FIELDS);
#undef FIELDS

// What a symbol's code object says of it. `vgpr_count` may include the AGPRs.
#define FIELDS(X) \
  X(int32_t, symbol_id) X(int32_t, vgpr_count) X(int32_t, agprs) X(int32_t, sgprs) \
  X(int32_t, spills)
ROCNB_RECORD(CompiledRecord, "compiled", FIELDS);
#undef FIELDS

// Each image is an `image_bytes` table of its own, in the order of these records.
#define FIELDS(X) X(int64_t, bytes) X(Text, code_hash)
ROCNB_RECORD(ImageRecord, "images", FIELDS);
#undef FIELDS

// A loop repeats most of a launch's fields, so those are written once, in the row `repeated`.
#define FIELDS(X) \
  X(int64_t, dispatch_id) X(int64_t, correlation_id) X(int64_t, launch_ns) X(int64_t, start_ns) \
  X(int64_t, end_ns) X(int32_t, operator_call) X(int32_t, repeated)
ROCNB_RECORD(OwnOfDispatch, "dispatches", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int32_t, thread) X(int32_t, symbol_id) X(int32_t, queue) X(int32_t, stream) \
  X(int32_t, lds_bytes) X(int32_t, scratch_bytes) ROCNB_PLACE(X) X(int32_t, task_range) \
  X(uint32_t, grid_x) X(uint32_t, grid_y) X(uint32_t, grid_z) \
  X(uint16_t, workgroup_x) X(uint16_t, workgroup_y) X(uint16_t, workgroup_z) X(int16_t, gpu)
ROCNB_RECORD(RepeatedOfDispatch, "repeated_dispatches", FIELDS);
#undef FIELDS

struct DispatchRecord : OwnOfDispatch, RepeatedOfDispatch {};

#define FIELDS(X) X(int64_t, dispatch_id) X(Text, hex)
ROCNB_RECORD(ArgumentsRecord, "kernel_arguments", FIELDS);
#undef FIELDS

// A launch whose completion never arrived.
#define FIELDS(X) X(int32_t, symbol_id) X(int16_t, gpu)
ROCNB_RECORD(UnfinishedRecord, "unfinished", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, calls) X(int64_t, total_ns) X(int64_t, min_ns) X(int64_t, max_ns) \
  X(int32_t, symbol_id) X(int16_t, gpu)
ROCNB_RECORD(OverflowRecord, "overflow", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, correlation_id) X(int64_t, start_ns) X(int64_t, end_ns) X(int64_t, bytes) \
  X(Text, name) X(Text, kind) X(int32_t, stream) X(int16_t, gpu) X(Flag, pageable)
ROCNB_RECORD(CopyRecord, "copies", FIELDS);
#undef FIELDS

// `kind` is begin, end, instantiate or replay. The others are the runtime's handles.
#define FIELDS(X) X(int64_t, correlation_id) X(int64_t, graph) X(int64_t, runnable) X(Text, kind)
ROCNB_RECORD(GraphEventRecord, "graph_events", FIELDS);
#undef FIELDS

#define FIELDS(X) X(int64_t, correlation_id) X(int64_t, work_items) X(Text, name) ROCNB_ORIGIN(X)
ROCNB_RECORD(CapturedLaunchRecord, "captured_launches", FIELDS);
#undef FIELDS

// `gpu` is PyTorch's number. The runtime does not say how large a block is as it is released.
#define FIELDS(X) \
  X(int64_t, time_ns) X(int64_t, address) X(int64_t, bytes) X(int64_t, allocated_bytes) \
  X(int64_t, reserved_bytes) X(Text, allocator) ROCNB_ORIGIN(X) X(int16_t, gpu) X(int8_t, failed)
ROCNB_RECORD(MemoryRecord, "memory_records", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, correlation_id) X(int64_t, start_ns) X(int64_t, end_ns) X(int32_t, operators) \
  X(int32_t, repeated)
ROCNB_RECORD(OwnOfCall, "api_calls", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int32_t, thread) X(Text, name) X(Text, operator_) X(Text, python_file) \
  X(int32_t, python_line) X(int32_t, loads_code)
ROCNB_RECORD(RepeatedOfCall, "repeated_api_calls", FIELDS);
#undef FIELDS

// A range's end is a record of its own, so that a crash keeps the ranges that were open.
#define FIELDS(X) \
  X(int64_t, thread) X(int64_t, start_ns) X(Text, name) X(Text, kind) X(int32_t, depth) \
  X(int32_t, task_range) X(int32_t, outer_range)
ROCNB_RECORD(MarkerRecord, "markers", FIELDS);
#undef FIELDS

#define FIELDS(X) X(int64_t, marker) X(int64_t, end_ns)
ROCNB_RECORD(MarkerEndRecord, "marker_ends", FIELDS);
#undef FIELDS

// The names of ranges that opened, kept or not, to explain a selection that matched nothing.
#define FIELDS(X) X(Text, name)
ROCNB_RECORD(RangeNameRecord, "range_names", FIELDS);
#undef FIELDS

#define FIELDS(X) X(int64_t, thread) X(Text, name)
ROCNB_RECORD(ThreadRecord, "threads", FIELDS);
#undef FIELDS

// Samples name their instruction and their wave's state by row of these two tables.
#define FIELDS(X) X(int64_t, offset) X(int32_t, code_object_id)
ROCNB_RECORD(InstructionRecord, "instructions", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(Text, reason) X(Text, instruction_type) X(uint16_t, pipes_issuing) \
  X(uint16_t, pipes_stalled) X(int8_t, issued)
ROCNB_RECORD(WaveStateRecord, "wave_states", FIELDS);
#undef FIELDS

#define FIELDS(X) \
  X(int64_t, dispatch_id) X(int32_t, symbol_id) X(int32_t, instruction_id) X(int32_t, state) \
  X(int32_t, count) X(uint64_t, exec_mask) X(int8_t, has_exec_mask) X(int8_t, wave_count)
ROCNB_RECORD(SampleRecord, "samples", FIELDS);
#undef FIELDS

// A sample that came without its dispatch. `symbol_id` is the kernel that holds its address.
#define FIELDS(X) \
  X(int64_t, time_ns) X(int32_t, symbol_id) X(int32_t, instruction_id) X(int32_t, state) \
  X(int32_t, count) X(uint64_t, exec_mask) X(int8_t, has_exec_mask) X(int8_t, wave_count)
ROCNB_RECORD(StraySampleRecord, "stray_samples", FIELDS);
#undef FIELDS

#define FIELDS(X) X(int64_t, dispatch_id) X(double, value) X(Text, counter)
ROCNB_RECORD(CounterRecord, "counters", FIELDS);
#undef FIELDS

// A sentence for the user.
#define FIELDS(X) X(Text, text)
ROCNB_RECORD(NoteRecord, "notes", FIELDS);
#undef FIELDS

// Running totals. The last one holds.
#define FIELDS(X) \
  X(int64_t, start_ns) X(int64_t, end_ns) X(int64_t, pending_launches) \
  X(int64_t, skipped_launches) X(int64_t, dropped_records) X(int64_t, invalid_samples) \
  X(int8_t, over_budget) X(int8_t, finished) X(int8_t, filtered)
ROCNB_RECORD(StatusRecord, "status", FIELDS);
#undef FIELDS
// clang-format on

}  // namespace rocnb
