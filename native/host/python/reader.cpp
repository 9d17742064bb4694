#include "host/python/reader.h"

#include <algorithm>

namespace rocnb::host {
namespace {

constexpr size_t kMostThreads = 100'000, kLongestString = 4096, kLongestLineTable = 16 << 20;

std::string utf8(std::string_view bytes, int width) {
  std::string text;
  for (size_t place = 0; place + width <= bytes.size(); place += width) {
    uint32_t point = 0;
    std::memcpy(&point, &bytes[place], width);
    const int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    text += char(following ? 0xff80 >> following | point >> 6 * following : point);
    for (int left = following; left--;) text += char(0x80 | (point >> 6 * left & 0x3f));
  }
  return text;
}

}  // namespace

std::vector<PythonThread> PythonReader::threads() {
  memory_.refresh();
  std::vector<PythonThread> found;
  uintptr_t state = python_.newest_thread();
  for (size_t seen = 0; state && seen < kMostThreads; ++seen) {
    if (innermost(state)) found.push_back({id_of(state), state});
    state = memory_.at(state + layout_.kThreadNext);
  }
  return found;
}

int64_t PythonReader::id_of(uintptr_t thread_state) {
  const uintptr_t id = memory_.at(thread_state + layout_.thread_id);
  return layout_.is_310() ? memory_.at<int32_t>(id + pthread_id_offset()) : id;
}

uintptr_t PythonReader::innermost(uintptr_t thread_state) {
  const uintptr_t holder =
      layout_.thread_cframe ? memory_.at(thread_state + layout_.thread_cframe) : thread_state;
  return holder ? memory_.at(holder + layout_.current_frame) : 0;
}

uintptr_t PythonReader::running_task(uintptr_t thread_state) {
  uintptr_t frame = innermost(thread_state), found = 0;
  for (int depth = 0; frame && depth < kDeepest; ++depth) {
    if (const int8_t owner = owner_of(frame); owner == layout_.kGeneratorOwner) {
      const uintptr_t object = layout_.is_310() ? memory_.at(frame + layout_.frame_owner)
                                                : frame - layout_.coroutine_frame;
      if (is_coroutine(object)) found = object;
    } else if (found && owner < layout_.kFirstShimOwner) {
      break;  // the event loop
    }
    frame = memory_.at(frame + layout_.frame_previous);
  }
  return found;
}

std::vector<PythonFrame> PythonReader::awaiting(uintptr_t coroutine) {
  memory_.refresh();
  std::vector<PythonFrame> frames;
  // It may have been freed since it was seen, and then it has no references.
  while (is_coroutine(coroutine) && memory_.at<int32_t>(coroutine) > 0 &&
         frames.size() < kDeepest) {
    const uintptr_t place = coroutine + layout_.coroutine_frame;
    const uintptr_t frame = layout_.is_310() ? memory_.at(place) : place;
    const uintptr_t state = (layout_.is_310() ? frame : coroutine) + layout_.coroutine_state;
    if (!frame || memory_.at<int8_t>(state) != layout_.awaiting_state) break;
    const PythonFrame read = read_frame(frame);
    if (!read.code) break;
    frames.push_back(read);
    const uintptr_t stack = frame + layout_.frame_stack, top = frame + layout_.frame_stack_top;
    const uintptr_t end =
        layout_.minor_version >= 14
            ? memory_.at(top)
            : (layout_.is_310() ? memory_.at(stack) : stack) + 8 * memory_.at<int32_t>(top);
    // What it awaits is last on its stack, or next to last.
    coroutine = memory_.at(end - 8) & ~uintptr_t{3};
    if (layout_.minor_version >= 15 && !is_coroutine(coroutine))
      coroutine = memory_.at(end - 16) & ~uintptr_t{3};
  }
  return frames;
}

PythonFrame PythonReader::read_frame(uintptr_t frame) {
  const uintptr_t code = code_of(frame);
  if (!code) return {};
  const uintptr_t first = code + layout_.code_instructions;
  const uintptr_t instruction = frame + layout_.frame_instruction;
  // 3.10 counts its place in a bytes object. Later versions point into the code object itself.
  const bool counts = layout_.is_310();
  const int64_t unit =
      counts ? memory_.at<int32_t>(instruction) : int64_t(memory_.at(instruction) - first) / 2;
  const int64_t units = counts ? memory_.at<int64_t>(memory_.at(first) + layout_.kObjectSize) / 2
                               : memory_.at<int64_t>(code + layout_.kObjectSize);
  if (unit < -1 || unit > units) return {};
  return {code, int32_t(unit)};
}

std::string_view PythonReader::plain_name(uintptr_t code) {
  const Characters name = characters(memory_.at(code + layout_.code_file + sizeof code));
  return name.width == 1 ? name.bytes : "";
}

uintptr_t PythonReader::first_argument(uintptr_t frame, uintptr_t code) {
  if (memory_.at<int32_t>(code + layout_.code_argument_count) < 1) return 0;
  uintptr_t object = memory_.at(frame + layout_.frame_locals);
  if ((object & 3) == 3) return 0;  // a small integer, from 3.14
  object &= ~uintptr_t{3};
  const bool in_cell = object && memory_.at(object + layout_.kObjectType) == python_.cell_type;
  return in_cell ? memory_.at(object + layout_.kCellContent) : object;
}

PythonReader::Characters PythonReader::characters(uintptr_t string) {
  const auto state = memory_.at<uint8_t>(string + layout_.kStringState);
  const int width = state >> 2 & 7;
  const bool compact = state & 0x20, ascii = state & 0x40;
  if (!compact || (width != 1 && width != 2 && width != 4)) return {};
  const size_t length = std::min(memory_.at<size_t>(string + layout_.kObjectSize), kLongestString);
  const int header = ascii ? layout_.ascii_characters : layout_.wide_characters;
  return {memory_.view(string + header, length * width), width};
}

const PythonFile& PythonReader::file(uintptr_t code) {
  const uintptr_t string = memory_.at(code + layout_.code_file);
  const Characters name = characters(string);
  return files_.get(string, name.bytes, [&] {
    const std::string path = utf8(name.bytes, name.width);
    return path.empty() ? PythonFile{} : PythonFile{path, role_of(path), is_from_inductor(path)};
  });
}

const std::string& PythonReader::function(uintptr_t code) {
  const uintptr_t string = memory_.at(code + layout_.code_name);
  const Characters name = characters(string);
  return functions_.get(string, name.bytes, [&] { return utf8(name.bytes, name.width); });
}

bool PythonReader::is_generated(uintptr_t code) {
  const std::string& name = function(code);
  if (name == "<lambda>" || !name.find("__create_fn__")) return true;
  // Without qualified names, a dataclass's method shows only as a special one inside a function.
  return layout_.is_310() && !name.find("__") && first_line(code) == 2 &&
         memory_.at<int32_t>(code + layout_.kCodeFlags310) & layout_.kNestedFlag;
}

int32_t PythonReader::line(PythonFrame frame) {
  const int64_t first = first_line(frame.code);
  const uintptr_t bytes = memory_.at(frame.code + layout_.code_line_table);
  const size_t size = std::min(memory_.at<size_t>(bytes + layout_.kObjectSize), kLongestLineTable);
  const std::string_view table = memory_.view(bytes + layout_.kBytesContent, size);
  const auto& ranges = lines_.get(bytes, table, [&] {
    return layout_.is_310() ? decode_lines_310(table) : decode_lines(table);
  });
  const auto range = std::partition_point(ranges.begin(), ranges.end(), [&](LineRange candidate) {
    return candidate.end <= frame.instruction;
  });
  return std::max<int32_t>(1, first + (range == ranges.end() ? 0 : range->line));
}

// Each entry starts with a byte of the form 1kkkklll: its kind, and its length less one. An
// instruction with no line of its own gets that of the one before.
std::vector<PythonReader::LineRange> PythonReader::decode_lines(std::string_view table) {
  constexpr int kOneLine = 10, kNoColumns = 13, kLong = 14;
  std::vector<LineRange> ranges;
  uint32_t end = 0, line = 0;
  for (size_t place = 0; place < table.size(); ++place) {
    const uint8_t head = table[place];
    if (!(head & 0x80)) continue;
    const int kind = head >> 3 & 15;
    if (kind == kNoColumns || kind == kLong) {
      uint32_t value = 0;
      for (int shift = 0; shift < 30 && ++place < table.size(); shift += 6) {
        value |= uint32_t(table[place] & 63) << shift;
        if (!(table[place] & 64)) break;
      }
      line += value & 1 ? -(value >> 1) : value >> 1;
    } else if (kind >= kOneLine && kind < kNoColumns) {
      line += kind - kOneLine;
    }
    end += (head & 7) + 1;
    if (ranges.empty() || ranges.back().line != int32_t(line)) ranges.push_back({0, int32_t(line)});
    ranges.back().end = end;
  }
  return ranges;
}

// Each entry is two bytes: its length in bytes, and how far its line is from the one before.
std::vector<PythonReader::LineRange> PythonReader::decode_lines_310(std::string_view table) {
  constexpr int8_t kNoLine = -128;
  std::vector<LineRange> ranges;
  int32_t end = 0, line = 0;
  for (size_t place = 0; place + 1 < table.size(); place += 2) {
    if (const int8_t step = table[place + 1]; step != kNoLine) line += step;
    if (const uint8_t length = table[place]) ranges.push_back({(end += length) / 2, line});
  }
  return ranges;
}

}  // namespace rocnb::host
