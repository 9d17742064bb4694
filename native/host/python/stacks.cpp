#include "host/python/stacks.h"

#include <unistd.h>

#include <algorithm>

#include "collector/collector.h"
#include "host/python/awaits.h"

namespace rocnb::host {
namespace {

constexpr int kAttempts = 8;

struct Seen {
  PythonFrame frame;
  Role role;
};

// Whether a thread whose innermost frame is in this file waits for its tasks. uvloop has no frames.
bool is_event_loop(const std::string& file) {
  for (const char* part : {"/selectors.py", "/asyncio/runners.py", "/uvloop/"})
    if (file.find(part) != file.npos) return true;
  return false;
}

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
  const uintptr_t task = reader.running_task(thread.state);
  const bool waits = is_event_loop(reader.file(seen.front().frame.code).path);
  std::reverse(seen.begin(), seen.end());
  bool in_await = false;
  if (waits)
    for (const PythonFrame frame : awaits::suspended(reader, thread.id)) {
      seen.push_back({frame, reader.file(frame.code).role});
      in_await = true;
    }
  (collector::Lock(), awaits::note_sampled(thread.id, task));
  const auto first = [&](Role role) {
    return std::find_if(seen.begin(), seen.end(), [&](Seen one) { return one.role == role; });
  };
  Stack stack;
  auto next = first(Role::kUser);
  if (next == seen.end() && first(Role::kTool) != seen.end()) {
    if (waits && thread.id == getpid()) stack.frames.push_back({"(awaiting)", ""});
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
  if (in_await) stack.frames.push_back({"(awaiting)", ""});
  return stack;
}

}  // namespace rocnb::host
