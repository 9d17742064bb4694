#include "host/calls/lock_hooks.h"

#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <thread>
#include <unordered_map>

#include "collector/collector.h"
#include "host/calls/imports.h"
#include "host/calls/pthread_hooks.h"
#include "host/python/abi.h"

// A library that has just been loaded is entered by way of dlsym, so that is the moment to hook
// it. dlsym must still see its own caller's address, which only a jump can keep.
extern "C" [[gnu::visibility("hidden")]] void rocnb_dlsym_hook();
extern "C" [[gnu::visibility("hidden"), gnu::used]] void rocnb_before_dlsym() {
  const int error = errno;
  rocnb::host::lock_hooks::extend();
  errno = error;
}

#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl rocnb_dlsym_hook
  .hidden rocnb_dlsym_hook
rocnb_dlsym_hook:
  endbr64
  push %rdi
  push %rsi
  push %rsi
  call rocnb_before_dlsym
  pop %rsi
  pop %rsi
  pop %rdi
  jmp dlsym@PLT
  .popsection
)");
#endif

#define START_THREAD \
  "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE"
extern "C" void start_std_thread(void*, void*, void*) asm(START_THREAD);

namespace rocnb::host::lock_hooks {
namespace {

std::atomic<bool> installed, skips_messaging;
std::atomic<uint64_t> hooked_version;
std::atomic<uintptr_t> allocator, interpreter;

// What each redirected slot held. Used only inside `redirect_imports`, which one thread runs at a
// time.
auto& originals = *new std::unordered_map<uintptr_t, uintptr_t>;

// The C++ library calls pthread on behalf of others, so a profiler's calls are marked on the way
// in.
uintptr_t own_work_hook(std::string_view function) {
  if (function == "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE")
    return uintptr_t(+[](std::condition_variable* condition, std::unique_lock<std::mutex>& lock) {
      const OwnWork own;
      condition->wait(lock);
    });
  if (function == "_ZNSt6thread4joinEv")
    return uintptr_t(+[](std::thread* thread) {
      const OwnWork own;
      thread->join();
    });
  if (function == START_THREAD)
    return uintptr_t(+[](void* thread, void* state, void* dependency) {
      const OwnWork own;
      start_std_thread(thread, state, dependency);
    });
  return 0;
}

// The one that this module's calls of `function` should go to, or 0.
uintptr_t hook_for(const Module& module, std::string_view function) {
  if (const uintptr_t hook = own_work_hook(function))
    return module.is_profiler() && !module.holds(hook) ? hook : 0;
  uintptr_t hook = pthread_hook(function);
#if defined(__x86_64__)
  if (function == "dlsym") hook = uintptr_t(&rocnb_dlsym_hook);
#endif
  // The hooks allocate, so the allocator's own locks cannot be counted.
  if (!hook || module.is_profiler() || module.holds(allocator)) return 0;
  if (skips_messaging && !module.file_name().find("libzmq")) return 0;
  // Python's own mutexes and conditions are the GIL.
  const bool of_gil = module.holds(interpreter) && function != "dlsym" &&
                      function != "pthread_create" && function != "pthread_join";
  return of_gil ? 0 : hook;
}

// Installs or removes, whichever is wanted by the time that a slot is reached.
void update() {
  const OwnWork own;
  hooked_version = redirect_imports(
      [](const Module& module, std::string_view function, uintptr_t slot, uintptr_t current) {
        const uintptr_t hook = hook_for(module, function);
        if (!hook) return current;
        if (!installed) {
          const auto original = originals.extract(slot);
          return original && current == hook ? original.mapped() : current;
        }
        if (current == hook) return current;
        originals[slot] = current;
        return hook;
      });
}

// Where the allocator is defined. A program's stub for another library's does not count.
uintptr_t find_allocator() {
  void* const address = dlsym(RTLD_DEFAULT, "malloc");
  Dl_info info;
  ElfW(Sym)* symbol = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT);
  return symbol && symbol->st_shndx == SHN_UNDEF ? 0 : uintptr_t(address);
}

}  // namespace

void install(bool in_kernel) {
  skips_messaging = in_kernel;
  interpreter = uintptr_t(dlsym(RTLD_DEFAULT, "Py_GetVersion"));
  allocator = find_allocator();
  installed = true;
  update();
  Modules modules;
  modules.refresh();
  const Module* skipped = modules.holding(allocator);
  if (skipped && skipped->file_name().find(".so") == std::string_view::npos)
    collector::note(
        "The program's own pthread calls are not counted, because it has its own malloc built in. "
        "Link the allocator as a shared library.");
}

void extend() {
  if (installed && modules_version() != hooked_version) update();
}

void remove() {
  if (installed.exchange(false)) update();
}

}  // namespace rocnb::host::lock_hooks
