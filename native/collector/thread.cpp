#include "collector/thread.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace rocnb {
namespace {

thread_local int64_t cached_id = 0;
thread_local CurrentCall call;
thread_local SinceLastCall since;
thread_local bool own_work = false;

}  // namespace

int64_t thread_id() {
  if (!cached_id) cached_id = syscall(SYS_gettid);
  return cached_id;
}

void forget_thread_id() { cached_id = 0; }

bool& is_own_work() { return own_work; }

CurrentCall& current_call() { return call; }

SinceLastCall& since_last_call() { return since; }

}  // namespace rocnb
