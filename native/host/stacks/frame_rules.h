// Reads .eh_frame, the compiler's table of where each function keeps its caller's registers.
//
// The unwinders of libgcc and libunwind read a live stack directly, and can crash on one that
// another thread is changing. This one only makes guarded reads. It knows x86-64.
#pragma once

#include <cstdint>
#include <optional>

#include "host/memory.h"

namespace rocnb::host {

// The return address lies just under the frame's base, which is the caller's stack pointer.
struct FrameRule {
  enum Base { kUnsupported, kFromRsp, kFromRbp, kStoredAtRbp };
  enum Saved { kUnchanged, kAtBase, kAtRbp };

  uintptr_t function = 0;
  Base base = kUnsupported;
  int64_t base_offset = 0;
  Saved rbp = kUnchanged;
  int64_t rbp_offset = 0;
  bool outermost = false;
};

// `unwind_index` is the .eh_frame_hdr of the module that holds `address`.
std::optional<FrameRule> frame_rule(Memory& memory, uintptr_t unwind_index, uintptr_t address);

}  // namespace rocnb::host
