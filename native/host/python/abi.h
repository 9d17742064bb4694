// The CPython in this process, if there is one. It is found at run time, as a launched program
// may use another version than the notebook does.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rocnb::host {

// Offsets in PyThreadState, _PyInterpreterFrame (PyFrameObject in 3.10), PyCodeObject and str.
struct PythonLayout {
  int minor_version;
  int thread_id;  // the kernel's, or in 3.10 a pthread_t
  int thread_profile_function;
  int thread_cframe;  // 0 where the thread state points straight at its frame
  int current_frame;
  int frame_code;
  int frame_previous;
  int frame_owner;  // in 3.10, its generator
  int frame_instruction;
  int code_file;
  int code_name;
  int code_line_table;
  int code_first_line;
  int code_first_traceable;
  int code_instructions;
  int ascii_characters;
  int wide_characters;
  int coroutine_frame;  // where a coroutine holds its frame, or in 3.10 a pointer to it
  int coroutine_state;  // in 3.10 it is in the frame
  int awaiting_state;
  int frame_stack;      // the start of its locals and stack, or in 3.10 a pointer to its stack
  int frame_stack_top;  // an index into that, or from 3.14 a pointer
  int frame_locals;
  int code_argument_count;

  static constexpr int kObjectType = 8, kObjectSize = 16;
  static constexpr int kThreadNext = 8;
  static constexpr int kGeneratorOwner = 1;
  static constexpr int kFirstShimOwner = 3;  // such frames mark an entry from C, and run no code
  static constexpr int kCodeFlags310 = 36, kCodeFlags = 48;
  static constexpr int kNestedFlag = 0x10, kGeneratorFlag = 0x20;
  static constexpr int kStringState = 32, kBytesContent = 32, kCellContent = 16;

  // 3.11 brought new frames, a new line table and qualified names.
  bool is_310() const { return minor_version == 10; }
};

struct Python {
  const PythonLayout& layout;
  uintptr_t code_type, coroutine_type, cell_type;

  // Neither needs the GIL. Both are 0 before Python has started and once it is ending.
  uintptr_t this_thread() const;
  uintptr_t newest_thread() const;
};

// Where the C library keeps the kernel's id of a thread, counted from its pthread_t.
int pthread_id_offset();

// Empty if there is none.
std::string_view python_version();
// Null if there is none, or if its layout is unknown. Call it first without the collector's lock.
const Python* python();
// A sentence for the user where there is a Python that cannot be read; else empty.
std::string python_problem();

}  // namespace rocnb::host
