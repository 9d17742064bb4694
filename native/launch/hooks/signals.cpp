#include "launch/hooks/signals.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "collector/hooks.h"
#include "launch/hooks/next.h"
#include "launch/stream.h"

namespace rocnb::launch {
namespace {

ROCNB_NEXT(sigaction);
ROCNB_NEXT(signal);
ROCNB_NEXT(kill);
ROCNB_NEXT(raise);

// By default, every other signal ends the process.
constexpr int kHarmless[] = {SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP,
                             SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH};
// After any but these, the thread that was interrupted can go on for a moment.
constexpr int kCaused[] = {SIGILL,  SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
                           SIGSEGV, SIGPIPE, SIGXFSZ, SIGSYS};

std::atomic<bool> catching;

template <size_t kCount>
bool is_among(int number, const int (&numbers)[kCount]) {
  return std::count(std::begin(numbers), std::end(numbers), number);
}

void on_signal(int number) {
  // The streaming thread needs the lock.
  if (collector::is_locked_here() && !is_among(number, kCaused) && end_after_flush(number)) return;
  if (!collector::is_locked_here()) flush_stream(true);
  next_signal()(number, SIG_DFL);
  next_raise()(number);
}

void catch_if_default(int number) {
  struct sigaction own = {}, found;
  if (!catching || number == SIGKILL || is_among(number, kHarmless)) return;
  if (next_sigaction()(number, nullptr, &found) != 0 || found.sa_handler != SIG_DFL) return;
  own.sa_handler = on_signal;
  own.sa_flags = SA_ONSTACK | SA_RESTART;
  next_sigaction()(number, &own, &found);
  // The program may have set one in between.
  if (found.sa_handler != SIG_DFL) next_sigaction()(number, &found, nullptr);
}

}  // namespace

void catch_ending_signals() {
  catching = true;
  for (int number = 1; number <= SIGRTMAX; ++number) catch_if_default(number);
}

void end_by(int signal) {
  next_signal()(signal, SIG_DFL);
  next_kill()(getpid(), signal);
}

}  // namespace rocnb::launch

using namespace rocnb::launch;

// Python and faulthandler put the default back, and then send the signal again.
extern "C" int sigaction(int number, const struct sigaction* wanted, struct sigaction* found) {
  const int status = next_sigaction()(number, wanted, found);
  if (status == 0 && found && found->sa_handler == on_signal) *found = {};
  if (status == 0 && wanted) catch_if_default(number);
  return status;
}

extern "C" sighandler_t signal(int number, sighandler_t wanted) {
  const sighandler_t found = next_signal()(number, wanted);
  if (found != SIG_ERR) catch_if_default(number);
  return found == on_signal ? SIG_DFL : found;
}

// SIGKILL cannot be caught, but launchers often send it to their own group.
extern "C" int kill(pid_t target, int number) {
  if (number == SIGKILL && (!target || target == getpid() || target == -getpgrp()))
    flush_stream(true);
  return next_kill()(target, number);
}

extern "C" int killpg(pid_t group, int number) {
  return group < 0 ? (errno = EINVAL, -1) : kill(-group, number);
}

extern "C" int raise(int number) {
  if (number == SIGKILL) flush_stream(true);
  return next_raise()(number);
}
