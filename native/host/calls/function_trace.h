// Folds the entries and exits that uftrace wrote for one thread into a call tree.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace rocnb::host {

using Span = std::pair<int64_t, int64_t>;

struct FoldedTrace {
  // Parent (an earlier row, or -1), address, count and nanoseconds.
  std::vector<std::tuple<int32_t, uintptr_t, int64_t, int64_t>> nodes;
  bool complete = true, is_flattened = false;
};

// Takes the records `within` one program image. Calls that never return end at `end_ns`.
FoldedTrace fold_function_trace(const std::string& path, Span within, int64_t end_ns,
                                const std::vector<Span>& pauses);

}  // namespace rocnb::host
