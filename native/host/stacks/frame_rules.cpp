#include "host/stacks/frame_rules.h"

#include <string>
#include <vector>

namespace rocnb::host {
namespace {

constexpr uint64_t kRbp = 6, kRsp = 7, kReturnAddress = 16;
constexpr uint32_t kLongestEntry = 1 << 20;
// Version 1, then the encodings that every linker uses: relative and 32 bits wide.
constexpr uint32_t kIndexHeader = 0x3b031b01;
constexpr uint8_t kRelative32 = 0x1b;
constexpr uint8_t kRbpPlus = 0x76, kDereference = 0x06;

struct Cursor {
  template <typename T>
  T take() {
    return memory.at<T>((place += sizeof(T)) - sizeof(T));
  }
  int64_t number(bool is_signed = false) {
    uint64_t value = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const auto byte = take<uint8_t>();
      value |= uint64_t(byte & 0x7f) << shift;
      if (byte & 0x80) continue;
      return is_signed && byte & 0x40 ? value - (uint64_t{0x80} << shift) : value;
    }
    return 0;
  }
  uintptr_t entry_end() {
    const auto length = take<uint32_t>();
    return length < kLongestEntry ? place + length : place;
  }

  Memory& memory;
  uintptr_t place;
};

uintptr_t find_entry(Memory& memory, uintptr_t index, uintptr_t address) {
  if (!index || memory.at<uint32_t>(index) != kIndexHeader) return 0;
  const auto field = [&](size_t row, int offset) {
    return index + memory.at<int32_t>(index + 12 + 8 * row + offset);
  };
  size_t low = 0, high = memory.at<uint32_t>(index + 8);
  while (low < high) {
    const size_t middle = (low + high) / 2;
    field(middle, 0) <= address ? low = middle + 1 : high = middle;
  }
  return low ? field(low - 1, 4) : 0;
}

// Runs call frame instructions, as DWARF 5 section 6.4.2 gives them, up to one address.
struct Interpreter {
  void run(Cursor code, uintptr_t end) {
    while (code.place < end && location <= target) step(code);
  }

  void step(Cursor& code) {
    const auto operation = code.take<uint8_t>();
    switch (operation >> 6) {
      case 1:
        location += operation & 63;
        return;
      case 2:
        return save(operation & 63, code.number());
      case 3:
        return restore(operation & 63);
    }
    const auto signed_if = [&](uint8_t which) { return code.number(operation == which); };
    switch (operation) {
      case 0x00:
        return;
      case 0x02:
        location += code.take<uint8_t>();
        return;
      case 0x03:
        location += code.take<uint16_t>();
        return;
      case 0x04:
        location += code.take<uint32_t>();
        return;
      case 0x05:
      case 0x11: {
        const uint64_t saved = code.number();
        return save(saved, signed_if(0x11));
      }
      case 0x06:
      case 0x08:
        return restore(code.number());
      case 0x07:
        rule.outermost |= uint64_t(code.number()) == kReturnAddress;
        return;
      case 0x09:
        code.number(), code.number();
        return;
      case 0x0a:
        return remembered.push_back(rule);
      case 0x0b:
        if (!remembered.empty()) rule = remembered.back(), remembered.pop_back();
        return;
      case 0x0c:
        base_on(code.number()), rule.base_offset = code.number();
        return;
      case 0x0d:
        return base_on(code.number());
      case 0x0e:
        rule.base_offset = code.number();
        return;
      case 0x0f:
        return base_by_expression(code);
      case 0x10:
        return save_by_expression(code);
      case 0x2e:
        code.number();
        return;
      default:
        rule.base = FrameRule::kUnsupported, location = UINTPTR_MAX;
    }
  }

  void save(uint64_t which, int64_t slots) {
    if (which == kRbp) rule.rbp = FrameRule::kAtBase, rule.rbp_offset = slots * -8;
  }
  void restore(uint64_t which) {
    if (which == kRbp) rule.rbp = FrameRule::kUnchanged;
  }
  void base_on(uint64_t which) {
    rule.base = which == kRsp   ? FrameRule::kFromRsp
                : which == kRbp ? FrameRule::kFromRbp
                                : FrameRule::kUnsupported;
  }

  // These two know only what a function that realigns its stack uses.
  void base_by_expression(Cursor& code) {
    const size_t length = code.number();
    Cursor expression{code.memory, code.place};
    code.place += length;
    const bool from_rbp = expression.take<uint8_t>() == kRbpPlus;
    rule.base_offset = expression.number(true);
    const bool stored =
        expression.take<uint8_t>() == kDereference && expression.place == code.place;
    rule.base = from_rbp && stored ? FrameRule::kStoredAtRbp : FrameRule::kUnsupported;
  }
  void save_by_expression(Cursor& code) {
    const uint64_t which = code.number(), length = code.number();
    Cursor expression{code.memory, code.place};
    code.place += length;
    if (which == kRbp && expression.take<uint8_t>() == kRbpPlus)
      rule.rbp = FrameRule::kAtRbp, rule.rbp_offset = expression.number(true);
  }

  uintptr_t location, target;
  FrameRule rule;
  std::vector<FrameRule> remembered;
};

// Moves to the instructions that a function's entry shares with others. False if they are unusual.
bool skip_common_header(Cursor& common) {
  common.place += 5;
  std::string letters;
  while (const char letter = letters.size() < 8 ? common.take<char>() : 0) letters += letter;
  const bool usual = common.number() == 1 && common.number(true) == -8 &&
                     uint64_t(common.number()) == kReturnAddress;
  common.place += common.number();
  // The encoding of addresses comes last.
  return usual && letters.size() > 1 && letters.front() == 'z' && letters.back() == 'R' &&
         common.memory.at<uint8_t>(common.place - 1) == kRelative32;
}

}  // namespace

std::optional<FrameRule> frame_rule(Memory& memory, uintptr_t unwind_index, uintptr_t address) {
  Cursor entry{memory, find_entry(memory, unwind_index, address)};
  if (!entry.place) return {};
  const uintptr_t end = entry.entry_end();
  Cursor common{memory, entry.place - memory.at<uint32_t>(entry.place)};
  const uintptr_t common_end = common.entry_end();
  const uintptr_t function = entry.place + 4 + memory.at<int32_t>(entry.place + 4);
  entry.place += 8;
  if (address - function >= entry.take<uint32_t>() || !skip_common_header(common)) return {};
  entry.place += entry.number();
  Interpreter interpreter{function, address, {function}, {}};
  interpreter.run(common, common_end);
  interpreter.run(entry, end);
  return interpreter.rule;
}

}  // namespace rocnb::host
