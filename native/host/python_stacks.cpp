#include "host/python_stacks.h"

#include <unistd.h>

#include <algorithm>

namespace rocnb::host {
namespace {

constexpr int kAttempts = 8;

struct Seen {
  PythonFrame frame;
  Role role;
};

bool read_frames(PythonReader& reader, uintptr_t state, std::vector<Seen>& seen) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    seen.clear();
    const bool whole = reader.walk(state, [&](PythonFrame frame) {
      const Role role = reader.file(frame.code).role;
      // ipykernel puts this one under the user's threads too.
      if (role != Role::kTool ||
          reader.function(frame.code).find("run_closure") == std::string::npos)
        seen.push_back({frame, role});
      return true;
    });
    if (whole && !seen.empty()) return true;
  }
  return false;
}

// For a frame that the user's code has called.
Input input_of(PythonReader& reader, const Seen& seen) {
  const uintptr_t code = seen.frame.code;
  const std::string& file = reader.file(code).path;
  const std::string& function = reader.function(code);
  const auto has = [](const std::string& text, const char* part) {
    return text.find(part) != text.npos;
  };
  if (has(file, "/torch/utils/data/")) {
    if (has(file, "/_utils/fetch.py")) return Input::kLoaderAlone;
    if (has(function, "_get_data") || has(function, "_MultiProcessing"))
      return Input::kLoaderWorkers;
    return has(file, "/dataloader.py") ? Input::kLoader : Input::kNone;
  }
  if (seen.role > Role::kLibrary || has(function, "<genexpr>")) return Input::kNone;
  const bool own_generator = seen.role == Role::kUser && reader.is_generator(code);
  const bool iterates = has(function, "__next__") || has(function, "__iter__");
  return own_generator || iterates ? Input::kIterator : Input::kNone;
}

}  // namespace

std::optional<Stack> python_stack(PythonReader& reader, const PythonThread& thread) {
  std::vector<Seen> seen;
  if (!read_frames(reader, thread.state, seen)) return {};
  std::reverse(seen.begin(), seen.end());
  const auto first = [&](Role role) {
    return std::find_if(seen.begin(), seen.end(), [&](Seen one) { return one.role == role; });
  };
  Stack stack;
  auto next = first(Role::kUser);
  if (next == seen.end() && first(Role::kTool) != seen.end()) {
    const bool awaits =
        thread.id == getpid() &&
        reader.file(seen.back().frame.code).path.find("/selectors.py") != std::string::npos;
    if (awaits) stack.frames.push_back({"(awaiting)", ""});
    return stack;
  }
  // What a tool calls counts as the line that called the tool, unless it is the user's code again.
  bool in_tool = false;
  Role best = Role::kLibrary;
  for (next = next == seen.end() ? seen.begin() : next; next != seen.end(); ++next) {
    const uintptr_t code = next->frame.code;
    Frame frame{reader.recorded_name(code), reader.file(code).path};
    stack.compiling |= compiles(frame.file, reader.function(code));
    in_tool = next->role == Role::kTool || (in_tool && next->role != Role::kUser);
    if (in_tool) continue;
    if (!stack.frames.empty()) stack.input = std::max(stack.input, input_of(reader, *next));
    if (next->role <= best) best = next->role, stack.innermost_own = stack.frames.size();
    frame.line = reader.line(next->frame);
    stack.frames.push_back(std::move(frame));
  }
  return stack;
}

}  // namespace rocnb::host
