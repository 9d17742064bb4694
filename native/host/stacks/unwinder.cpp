#include "host/stacks/unwinder.h"

#include <algorithm>
#include <cstring>

#include "host/calls/pthread_hooks.h"

namespace rocnb::host {
namespace {

constexpr size_t kDeepest = 1024, kLargestFrame = 1 << 17;

bool is_system(const Module& module) {
  for (const char* prefix :
       {"libc.so", "libc-", "libpthread", "libstdc++", "libgcc_s", "libm.so", "ld-", "linux-vdso"})
    if (!module.file_name().find(prefix)) return true;
  return false;
}

}  // namespace

Stack Unwinder::stack(const Registers& registers, std::string_view copied) {
  if (modules_.refresh()) rules_.clear();
  memory_.refresh();
  copied_ = copied;
  copied_from_ = registers.rsp;
  std::vector<uintptr_t> addresses{registers.rip};
  const bool whole = unwind(registers, addresses, true);

  Stack stack;
  if (!whole) stack.frames.push_back({"(truncated)", ""});
  // What the profiler asks of the system counts as the code that called the profiler, but a
  // hook asks on the program's behalf.
  bool in_profiler = false, in_hook = false, has_program = false;
  for (auto address = addresses.rbegin(); address != addresses.rend(); ++address) {
    const Module* module = modules_.holding(*address);
    if (!module) {
      stack.frames.push_back({"(generated code)", ""});
      continue;
    }
    if (module->is_profiler()) {
      const std::optional<FrameRule> rule = rule_at(*address);
      in_hook |= rule && is_pthread_hook(rule->function);
      in_profiler = true;
      continue;
    }
    in_profiler &= is_system(*module);
    in_hook &= in_profiler;
    if (in_profiler && !in_hook) continue;
    has_program |= !is_system(*module);
    stack.frames.push_back({"", module->file(), kUnknown, int64_t(*address - module->bias)});
  }
  return whole && in_profiler && !has_program ? Stack{} : stack;
}

// The last of `addresses` is where `registers` are at.
bool Unwinder::unwind(Registers registers, std::vector<uintptr_t>& addresses, bool may_search) {
  while (addresses.size() < kDeepest) {
    const std::optional<FrameRule> rule = rule_at(addresses.back());
    if (rule && rule->outermost) return true;
    if (!rule || rule->base == FrameRule::kUnsupported) return false;
    if (rule->base != FrameRule::kFromRsp && !registers.rbp)
      return may_search && search_for_rbp(registers, *rule, addresses);
    const uintptr_t rbp = registers.rbp.value_or(0);
    uintptr_t base = (rule->base == FrameRule::kFromRsp ? registers.rsp : rbp) + rule->base_offset;
    if (rule->base == FrameRule::kStoredAtRbp) base = stack_word(base);
    if (base <= registers.rsp) return false;
    // Once popped, the saved value lies under the stack pointer, and the rule still names it.
    if (const uintptr_t saved = (rule->rbp == FrameRule::kAtBase ? base : rbp) + rule->rbp_offset;
        rule->rbp != FrameRule::kUnchanged && saved >= registers.rsp)
      registers.rbp = stack_word(saved);
    registers.rsp = base;
    registers.rip = stack_word(base - 8);
    // uftrace replaces return addresses with its own.
    const Module* module = modules_.holding(registers.rip);
    const Module* callee = modules_.holding(addresses.back());
    if (!module ||
        (!module->file_name().find("libmcount") && !is_system(*callee) && callee != module))
      return false;
    addresses.push_back(registers.rip - 1);  // inside the call, which may end its function
  }
  return false;
}

// Just above rbp lies the address that this function returns to. Earlier calls leave such
// addresses behind, so take one that follows a call of this very function or, failing that, one
// that follows a call through a pointer and leads to the outermost frame.
bool Unwinder::search_for_rbp(Registers registers, const FrameRule& rule,
                              std::vector<uintptr_t>& addresses) {
  const size_t known = addresses.size();
  std::vector<uintptr_t> through_pointer;
  for (uintptr_t rbp = (registers.rsp + 15) / 16 * 16; rbp < registers.rsp + kLargestFrame;
       rbp += 16) {
    const uintptr_t return_address = stack_word(rbp + 8);
    if (!modules_.holding(return_address)) continue;
    const std::optional<uintptr_t> callee = callee_before(return_address);
    if (callee && callee != rule.function) continue;
    if (!callee && !through_pointer.empty()) continue;
    registers.rbp = rbp;
    const bool whole = unwind(registers, addresses, false);
    if (callee) return whole;
    if (whole) through_pointer = addresses;
    addresses.resize(known);
  }
  if (through_pointer.empty()) return false;
  addresses = through_pointer;
  return true;
}

// Nothing unless the call is a direct one, perhaps by way of the procedure linkage table.
std::optional<uintptr_t> Unwinder::callee_before(uintptr_t return_address) {
  constexpr uint8_t kCall = 0xe8, kBoundsPrefix = 0xf2;
  constexpr uint16_t kJumpThroughSlot = 0x25ff;
  constexpr uint32_t kBranchTarget = 0xfa1e0ff3;
  if (memory_.at<uint8_t>(return_address - 5) != kCall) return {};
  const uintptr_t target = return_address + memory_.at<int32_t>(return_address - 4);
  if (!modules_.holding(target)) return {};
  uintptr_t first = target + 4 * (memory_.at<uint32_t>(target) == kBranchTarget);
  first += memory_.at<uint8_t>(first) == kBoundsPrefix;
  if (memory_.at<uint16_t>(first) != kJumpThroughSlot) return target;
  return memory_.at(first + 6 + memory_.at<int32_t>(first + 2));
}

std::optional<FrameRule> Unwinder::rule_at(uintptr_t address) {
  const auto [known, is_new] = rules_.try_emplace(address);
  if (const Module* module = is_new ? modules_.holding(address) : nullptr)
    known->second = frame_rule(memory_, module->unwind_index, address);
  return known->second;
}

uintptr_t Unwinder::stack_word(uintptr_t address) {
  uintptr_t word;
  const size_t offset = address - copied_from_;
  if (offset >= copied_.size() || offset + sizeof word > copied_.size()) return memory_.at(address);
  std::memcpy(&word, &copied_[offset], sizeof word);
  return word;
}

}  // namespace rocnb::host
