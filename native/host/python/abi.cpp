#include "host/python/abi.h"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <numeric>
#include <string_view>

namespace rocnb::host {
namespace {

constexpr PythonLayout kLayouts[] = {
    {10, 176, 56, 0,  24, 32, 24,  88, 96, 104, 112, 120,
     40, 0,   48, 48, 72, 16, 108, -1, 64, 80,  352, 16},
    {11, 160, 64,  56, 8,  32, 48, 69, 56, 112, 128, 136,
     72, 168, 184, 48, 72, 80, 75, -1, 72, 64,  72,  56},
    {12, 144, 64,  56, 0,  0,  8,  70, 56, 112, 128, 136,
     68, 176, 192, 40, 56, 72, 67, -1, 72, 64,  72,  52},
    {13, 160, 80,  0,  72, 0,  8,  70, 56, 112, 128, 136,
     68, 184, 200, 40, 56, 72, 67, -1, 72, 64,  72,  52},
    {14, 160, 80,  0,  72, 0,  8,  74, 56, 112, 128, 136,
     68, 192, 208, 40, 56, 72, 67, -1, 80, 64,  80,  52},
    {15, 184, 104, 0,  72, 0,  8,  74, 56, 112, 128, 136,
     68, 192, 208, 40, 56, 72, 67, 2,  80, 64,  80,  52},
};

int (*is_initialised)();
uintptr_t (*this_thread_state)();
uintptr_t (*main_interpreter)();
uintptr_t (*thread_head)(uintptr_t interpreter);

template <typename Function>
bool find(Function*& function, const char* name) {
  return (function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name)));
}

bool is_free_threaded() {
  return python_version().find("free-threading") != std::string_view::npos;
}

const Python* find_python() {
  if (python_version().substr(0, 2) != "3." || is_free_threaded()) return nullptr;
  const auto code_type = reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, "PyCode_Type"));
  const bool complete = code_type && find(is_initialised, "Py_IsInitialized") &&
                        find(this_thread_state, "PyGILState_GetThisThreadState") &&
                        find(main_interpreter, "PyInterpreterState_Main") &&
                        find(thread_head, "PyInterpreterState_ThreadHead");
  for (const PythonLayout& layout : kLayouts)
    if (complete && layout.minor_version == std::atoi(python_version().data() + 2))
      return new Python{layout, code_type, uintptr_t(dlsym(RTLD_DEFAULT, "PyCoro_Type")),
                        uintptr_t(dlsym(RTLD_DEFAULT, "PyCell_Type"))};
  return nullptr;
}

}  // namespace

uintptr_t Python::this_thread() const { return is_initialised() ? this_thread_state() : 0; }

uintptr_t Python::newest_thread() const {
  const uintptr_t interpreter = is_initialised() ? main_interpreter() : 0;
  return interpreter ? thread_head(interpreter) : 0;
}

// A thread may end at any time, so its descriptor is never given to the C library. The library is
// asked once about a stand-in, each of whose words holds its own offset in words.
int pthread_id_offset() {
  static const int offset = [] {
    alignas(64) int32_t words[1024];
    std::iota(std::begin(words), std::end(words), 0);
    clockid_t clock = -1;
    pthread_getcpuclockid(reinterpret_cast<pthread_t>(words), &clock);
    return int(~(clock >> 3) * sizeof *words);
  }();
  return offset;
}

std::string_view python_version() {
  const char* (*get_version)();
  return find(get_version, "Py_GetVersion") ? get_version() : "";
}

const Python* python() {
  static const Python* const found = find_python();
  return found;
}

std::string python_problem() {
  if (python() || python_version().empty()) return "";
  return "Python lines, stacks and functions are missing: rocnb reads those of Python 3.10 to "
         "3.15, with the GIL, and this is " +
         std::string(is_free_threaded() ? "free-threaded " : "") + "Python " +
         std::string(python_version().substr(0, python_version().find(' '))) + ".";
}

}  // namespace rocnb::host
