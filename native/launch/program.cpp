// Preloaded into a launched program and its children: follows each process from start to exit.
#include "launch/program.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "collector/collector.h"
#include "collector/hooks.h"
#include "cuda/source.h"
#include "launch/identity.h"
#include "launch/modes.h"
#include "launch/stream.h"
#include "rocm/joining/tool.h"
#include "rocm/tracing/markers.h"

namespace rocnb::launch {
namespace {

const Settings* settings;
const std::string* libraries;
bool has_parent;

std::string path_of(const void* function) {
  Dl_info place{};
  return dladdr(function, &place) ? place.dli_fname : "";
}

[[gnu::constructor]] void begin_program() {
  const char* encoded = std::getenv("ROCNB_LAUNCH");
  if (!encoded || !*encoded) return;
  const std::optional<Settings> decoded = decode_settings(encoded);
  if (!decoded) {
    std::fputs("rocnb: ROCNB_LAUNCH is from another version, so nothing is recorded.\n", stderr);
    return;
  }
  libraries = new std::string(":" + path_of(reinterpret_cast<void*>(&collector::active)) + ":" +
                              path_of(reinterpret_cast<void*>(&path_of)));
  settings = new Settings(*decoded);
  began_ns = std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  if (!settings->shared_file.empty() && !(has_parent = find_parent(*settings)))
    return void(settings = nullptr);
  if (!settings->sdk.empty()) rocm::arm(*settings);
  cuda::arm_program(*settings, finish_stream);
  rocm::before_sdk_exit(finish_stream);
  std::atexit(finish_stream);
  std::at_quick_exit(finish_stream);
  begin_process();
  // Its ranges may come before any call that would start the SDK.
  if (collector::active()) rocm::listen_to_legacy_roctx(true);
  // After the collector's own handler, which ends the parent's session in the child.
  pthread_atfork(nullptr, nullptr, begin_process);
}

}  // namespace

const Settings* program_settings() { return settings; }

const char* own_libraries() { return libraries->c_str(); }

void begin_process() {
  if (!settings) return;
  if (has_parent)
    follow_parent();
  else if (settings->attachable)
    accept_attachers();
  else
    record_to_folder(*settings);
}

void report_unfollowed(std::string_view line) {
  if (has_parent)
    tell_parent(line);
  else if (!settings->attachable)
    tell_launcher(*settings, line);
}

// For a notebook's forked child, which has just loaded this library. Its code is as old as its
// parent, and its GPU runtime may have been readied there.
extern "C" void rocnb_was_forked(int64_t parent_began_ns) {
  began_ns = parent_began_ns;
  collector::runtime_starts();
}

extern "C" void rocnb_finish() { finish_stream(); }

// For a notebook's child that starts a profile of its own.
extern "C" void rocnb_leave_parent() {
  if (!settings || !has_parent) return;
  report_unfollowed("profile " + std::to_string(getpid()) + "\n");
  leave_parent();
  cuda::arm_program(*std::exchange(settings, nullptr), nullptr);
}

}  // namespace rocnb::launch

// Python's forked workers leave this way, past every exit handler.
extern "C" void _exit(int status) {
  rocnb::launch::finish_stream();
  for (;;) syscall(SYS_exit_group, status);
}

extern "C" void _Exit(int status) { _exit(status); }
