// Preloaded into a launched program and its children: follows each process from start to exit.
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "collector/collector.h"
#include "cuda/source.h"
#include "launch/identity.h"
#include "launch/modes.h"
#include "launch/stream.h"
#include "rocm/joining/tool.h"
#include "rocm/tracing/markers.h"

namespace rocnb::launch {
namespace {

const Settings* settings;

void begin_process() {
  if (settings->attachable)
    accept_attachers();
  else
    record_to_folder(*settings);
}

[[gnu::constructor]] void begin_program() {
  const char* encoded = std::getenv("ROCNB_LAUNCH");
  if (!encoded || !*encoded) return;
  const std::optional<Settings> decoded = decode_settings(encoded);
  if (!decoded) {
    std::fputs("rocnb: ROCNB_LAUNCH is from another version, so nothing is recorded.\n", stderr);
    return;
  }
  settings = new Settings(*decoded);
  began_ns = std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  // A notebook's kernel can be killed with no chance to end its program.
  if (settings->launcher == uint64_t(getppid())) prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (!settings->sdk.empty()) rocm::arm(*settings);
  cuda::arm_program(*settings, finish_stream);
  rocm::before_sdk_exit(finish_stream);
  std::atexit(finish_stream);
  begin_process();
  // Its ranges may come before any call that would start the SDK.
  if (collector::active()) rocm::listen_to_legacy_roctx(true);
  // After the collector's own handler, which ends the parent's session in the child.
  pthread_atfork(nullptr, nullptr, begin_process);
}

}  // namespace
}  // namespace rocnb::launch

// Python's forked workers leave this way, past every exit handler.
extern "C" void _exit(int status) {
  rocnb::launch::finish_stream();
  for (;;) syscall(SYS_exit_group, status);
}

extern "C" void _Exit(int status) { _exit(status); }
