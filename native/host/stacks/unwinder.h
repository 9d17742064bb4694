// From a thread's registers to its native stack.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/memory.h"
#include "host/modules.h"
#include "host/stacks/frame_rules.h"
#include "host/stacks/stack.h"

namespace rocnb::host {

struct Registers {
  uintptr_t rip, rsp;
  std::optional<uintptr_t> rbp;  // the kernel does not tell that of a blocked thread
};

class Unwinder {
 public:
  // `copied` is the top of the stack as it was. What lies beyond it is read as it is now.
  Stack stack(const Registers& registers, std::string_view copied = {});

 private:
  // True if it reached the outermost frame.
  bool unwind(Registers registers, std::vector<uintptr_t>& addresses, bool may_search);
  bool search_for_rbp(Registers registers, const FrameRule& rule,
                      std::vector<uintptr_t>& addresses);
  std::optional<uintptr_t> callee_before(uintptr_t return_address);
  std::optional<FrameRule> rule_at(uintptr_t address);
  uintptr_t stack_word(uintptr_t address);

  Modules modules_;
  Memory memory_{Memory::kGuarded};
  std::unordered_map<uintptr_t, std::optional<FrameRule>> rules_;
  std::string_view copied_;
  uintptr_t copied_from_ = 0;
};

}  // namespace rocnb::host
