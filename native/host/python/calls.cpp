#include "host/python/calls.h"

#include <dlfcn.h>

#include <cstring>
#include <memory>

#include "collector/collector.h"
#include "host/calls/calls.h"
#include "host/python/reader.h"

namespace rocnb::host::python_calls {
namespace {

enum Event { kCall = 0, kReturn = 3, kBuiltinReturn = 6 };
using ProfileFunction = int (*)(void* argument, void* frame, int event, void* value);
using AuditHook = int (*)(const char* event, void* arguments, void* data);

template <typename Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

struct Api {
  uintptr_t (*frame_code)(void*) = find<uintptr_t(void*)>("PyFrame_GetCode");
  int (*frame_byte)(void*) = find<int(void*)>("PyFrame_GetLasti");
  void (*release)(uintptr_t) = find<void(uintptr_t)>("Py_DecRef");
  uint64_t (*thread_number)(uintptr_t) = find<uint64_t(uintptr_t)>("PyThreadState_GetID");
  // Before 3.12 there is only the second.
  void (*set_on_all)(ProfileFunction,
                     void*) = find<void(ProfileFunction, void*)>("PyEval_SetProfileAllThreads");
  int (*set_on)(uintptr_t, ProfileFunction,
                void*) = find<int(uintptr_t, ProfileFunction, void*)>("_PyEval_SetProfile");
};

// All under the GIL.
struct Counter {
  const Api api;
  PythonReader reader{*python(), Memory::kDirect};
  uint64_t newest_thread = 0;
  int64_t events = 0;
  bool is_setting = false;  // the profile function
};
Counter* counter;

constexpr const char* kReplacedNote =
    "Another profiler took over Python's profile function, so --functions missed the calls after "
    "that. Take it out, or use --sample.";

template <typename Visit>
void for_each_thread(Visit visit) {
  Memory memory(Memory::kDirect);
  for (uintptr_t state = python()->newest_thread(); state;
       state = memory.at(state + PythonLayout::kThreadNext))
    visit(state, memory.at<ProfileFunction>(state + python()->layout.thread_profile_function));
}

void set_everywhere(ProfileFunction function) {
  const Api& api = counter->api;
  counter->is_setting = true;
  if (api.set_on_all)
    api.set_on_all(function, nullptr);
  else
    for_each_thread([&](uintptr_t state, auto) { api.set_on(state, function, nullptr); });
  counter->is_setting = false;
}

void count(void* frame, int event, uintptr_t code) {
  PythonReader& reader = counter->reader;
  const PythonFile& file = reader.file(code);
  if (file.role != Role::kUser && file.path != "<string>") return;
  if (event == kReturn) return calls::leave(frame);
  // IPython runs each statement of a cell as a module of its own.
  if (reader.function(code) == "<module>") return;
  // `python -c` shares its name with the methods that are made for named tuples and dataclasses.
  if (file.role != Role::kUser && reader.is_generated(code)) return;
  Callee callee;
  callee.line = reader.first_line(code);
  collector::with_session([&](Session& session) {
    callee.file = session.store().intern(file.path);
    callee.function = session.store().intern(reader.recorded_name(code));
  });
  if (callee.function.id == kUnknown) return;
  // 3.10 has no call for this, but its frame objects are the frames that the reader knows.
  const auto frame_byte = counter->api.frame_byte;
  const bool starts =
      reader.is_starting(python()->layout.is_310() ? reader.read_frame(uintptr_t(frame))
                                                   : PythonFrame{code, frame_byte(frame) / 2});
  calls::enter(callee, frame, starts && collector::recording());
}

int on_event(void*, void* frame, int event, void*) {
  if (!counter) return 0;
  ++counter->events;
  if (event == kCall || event == kReturn) {
    const uintptr_t code = counter->api.frame_code(frame);
    count(frame, event, code);
    counter->api.release(code);
  }
  // A builtin may have started a thread, which cannot run before this one gives up the GIL.
  if (const uintptr_t newest = event == kBuiltinReturn ? python()->newest_thread() : 0;
      newest && counter->api.thread_number(newest) > counter->newest_thread) {
    counter->newest_thread = counter->api.thread_number(newest);
    set_everywhere(on_event);
  }
  return 0;
}

}  // namespace

void start() {
  if (!python() || counter) return;
  counter = new Counter;
  counter->newest_thread = counter->api.thread_number(python()->newest_thread());
  set_everywhere(on_event);
}

int64_t stop() {
  if (!counter) return 0;
  const int64_t events = counter->events;
  bool was_replaced = false;
  for_each_thread([&](uintptr_t state, ProfileFunction function) {
    was_replaced |=
        function != on_event && counter->api.thread_number(state) <= counter->newest_thread;
  });
  set_everywhere(nullptr);
  delete std::exchange(counter, nullptr);
  if (was_replaced) collector::note(kReplacedNote);
  return events;
}

void count_from_start() {
  if (const std::string problem = python_problem(); !problem.empty()) collector::note(problem);
  const auto add_hook = find<int(AuditHook, void*)>("PySys_AddAuditHook");
  static bool hooked;  // a forked child has its parent's
  if (!python() || !add_hook || std::exchange(hooked, true)) return;
  add_hook(
      [](const char* event, void*, void*) {
        if (!counter && !std::strncmp(event, "cpython.run_", 12)) start();
        if (counter && !counter->is_setting && !std::strcmp(event, "sys.setprofile"))
          collector::note(kReplacedNote);
        return 0;
      },
      nullptr);
}

}  // namespace rocnb::host::python_calls
