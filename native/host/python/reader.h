// Reads Python's threads, frames and code objects straight from memory, without the GIL.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/memory.h"
#include "host/python/abi.h"
#include "host/python/roles.h"

namespace rocnb::host {

// What was made of an object. Python reuses addresses, so a hit must match in content too.
template <typename Value>
class ObjectCache {
 public:
  // The result is valid until the next call.
  template <typename Make>
  const Value& get(uintptr_t object, std::string_view content, Make make) {
    // Two objects that are used in turn must not evict each other.
    Slot* pair = &slots_[object / 16 % (slots_.size() - 1)];
    for (Slot* slot : {pair, pair + 1})
      if (slot->filled && slot->content == content) return slot->value;
    Slot& slot = pair[!pair[0].filled ? 0 : !pair[1].filled ? 1 : evictions_++ % 2];
    slot = {true, std::string(content), make()};
    return slot.value;
  }

 private:
  struct Slot {
    bool filled = false;
    std::string content;
    Value value;
  };
  std::array<Slot, 510> slots_;
  unsigned evictions_ = 0;
};

struct PythonFrame {
  uintptr_t code;
  int32_t instruction;  // in code units
};

struct PythonFile {
  std::string path;
  Role role = Role::kFramework;
  bool generated = false;     // by torch.compile
  mutable int32_t text = -1;  // for the reader's owner: the path's number in its session
};

struct PythonThread {
  int64_t id;
  uintptr_t state;
};

class PythonReader {
 public:
  PythonReader(const Python& python, Memory::Access access)
      : python_(python), layout_(python.layout), memory_(access) {}

  // Those that are running Python code.
  std::vector<PythonThread> threads();

  // Visits frames from the innermost, for as long as `visit` returns true. False if the thread
  // changed its stack under the reader.
  template <typename Visit>
  bool walk(uintptr_t thread_state, Visit visit) {
    bool valid = true;
    const bool whole = walk_codes(thread_state, [&](uintptr_t frame, uintptr_t) {
      const PythonFrame read = read_frame(frame);
      return (valid = read.code) && visit(read);
    });
    return whole && valid;
  }

  // The same, with only the address of each frame and of its code, which is quicker.
  template <typename Visit>
  bool walk_codes(uintptr_t thread_state, Visit visit) {
    memory_.refresh();
    uintptr_t frame = innermost(thread_state);
    int8_t owner = 0;
    for (int depth = 0; frame && depth < kDeepest; ++depth) {
      owner = owner_of(frame);
      if (owner < layout_.kFirstShimOwner) {
        const uintptr_t code = code_of(frame);
        if (!code) return false;
        if (!visit(frame, code)) return true;
      }
      frame = memory_.at(frame + layout_.frame_previous);
    }
    return !frame && owner != layout_.kGeneratorOwner;  // one that has just yielded has no caller
  }

  // The outermost coroutine of the asyncio task that the thread is running, or 0.
  uintptr_t running_task(uintptr_t thread_state);
  // The frames of a suspended coroutine and of those that it awaits, outermost first.
  std::vector<PythonFrame> awaiting(uintptr_t coroutine);

  // A result is valid until the next call of the same method.
  const PythonFile& file(uintptr_t code);
  const std::string& function(uintptr_t code);
  // Without its class, and quicker than `function`. Empty for a name with wide characters.
  std::string_view plain_name(uintptr_t code);
  // The object, or 0. Only for a frame of the calling thread, which keeps it alive.
  uintptr_t first_argument(uintptr_t frame, uintptr_t code);
  uintptr_t file_object(uintptr_t code) { return memory_.at(code + layout_.code_file); }
  // A name that lacks its class begins with a dot: see rocnb/collect/host/qualified.py.
  std::string recorded_name(uintptr_t code) {
    return (layout_.is_310() ? "." : "") + function(code);
  }
  // Whether code from "<string>" is a method made for a named tuple or a dataclass.
  bool is_generated(uintptr_t code);
  bool is_generator(uintptr_t code) {
    const int flags = layout_.is_310() ? layout_.kCodeFlags310 : layout_.kCodeFlags;
    return memory_.at<int32_t>(code + flags) & layout_.kGeneratorFlag;
  }
  int32_t first_line(uintptr_t code) { return memory_.at<int32_t>(code + layout_.code_first_line); }
  int32_t line(PythonFrame frame);
  // False for a generator or a coroutine that is being resumed.
  bool is_starting(PythonFrame frame) {
    if (layout_.is_310()) return frame.instruction < 0;
    return frame.instruction <= memory_.at<int32_t>(frame.code + layout_.code_first_traceable);
  }
  PythonFrame read_frame(uintptr_t frame);

 private:
  static constexpr int kDeepest = 20'000;
  struct Characters {
    std::string_view bytes;
    int width = 1;
  };
  struct LineRange {
    int32_t end;   // in code units
    int32_t line;  // counted from the code's first
  };

  uintptr_t innermost(uintptr_t thread_state);
  uintptr_t code_of(uintptr_t frame) {
    // From 3.14 the low bits of a reference are tags.
    const uintptr_t code = memory_.at(frame + layout_.frame_code) & ~uintptr_t{3};
    return code && memory_.at(code + layout_.kObjectType) == python_.code_type ? code : 0;
  }
  int64_t id_of(uintptr_t thread_state);
  int8_t owner_of(uintptr_t frame) {
    const uintptr_t place = frame + layout_.frame_owner;
    if (layout_.is_310()) return memory_.at(place) ? layout_.kGeneratorOwner : 0;
    return memory_.at<int8_t>(place);
  }
  bool is_coroutine(uintptr_t object) {
    return object && memory_.at(object + layout_.kObjectType) == python_.coroutine_type;
  }
  Characters characters(uintptr_t string);
  static std::vector<LineRange> decode_lines(std::string_view table);
  static std::vector<LineRange> decode_lines_310(std::string_view table);

  const Python& python_;
  const PythonLayout& layout_;
  Memory memory_;
  ObjectCache<PythonFile> files_;
  ObjectCache<std::string> functions_;
  ObjectCache<std::vector<LineRange>> lines_;
};

}  // namespace rocnb::host
