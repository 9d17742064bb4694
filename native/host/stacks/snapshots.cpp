#include "host/stacks/snapshots.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>

#include "collector/collector.h"
#include "host/memory.h"
#include "host/stacks/tasks.h"

namespace rocnb::host {
namespace {

constexpr int kSlots = 1024;

std::atomic<Snapshot*> open_slots;
std::atomic<int> handlers_running;

void fill([[maybe_unused]] Snapshot& snapshot, [[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  snapshot.rip = context.uc_mcontext.gregs[REG_RIP];
  snapshot.rsp = context.uc_mcontext.gregs[REG_RSP];
  snapshot.rbp = context.uc_mcontext.gregs[REG_RBP];
  snapshot.size = copy_if_mapped(snapshot.rsp, snapshot.stack, sizeof snapshot.stack);
  snapshot.state = Snapshot::kReady;
#endif
}

void on_signal(int, siginfo_t* info, void* context) {
  const int error = errno;
  ++handlers_running;
  Snapshot* const slots = open_slots;
  const int slot = info->si_value.sival_int;
  if (slots && info->si_code == SI_TIMER && slot >= 0 && slot < kSlots && collector::recording()) {
    auto wanted = Snapshot::kWanted;
    if (slots[slot].owner == syscall(SYS_gettid) &&
        slots[slot].state.compare_exchange_strong(wanted, Snapshot::kFilling))
      fill(slots[slot], *static_cast<ucontext_t*>(context));
  }
  --handlers_running;
  errno = error;
}

struct sigaction current_action() {
  struct sigaction action;
  sigaction(SIGURG, nullptr, &action);
  return action;
}

}  // namespace

Snapshots::Snapshots() {
  // Only the slots that are used get memory.
  void* room = mmap(nullptr, kSlots * sizeof(Snapshot), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  open_slots = slots_ = room == MAP_FAILED ? nullptr : static_cast<Snapshot*>(room);
}

Snapshots::~Snapshots() {
  for (int slot = 0; slot < used_; ++slot)
    if (slots_[slot].owner) close(slots_[slot]);
  if (current_action().sa_sigaction == on_signal) sigaction(SIGURG, &before_, nullptr);
  open_slots = nullptr;
  while (handlers_running) sched_yield();
  if (slots_) munmap(slots_, kSlots * sizeof(Snapshot));
}

bool Snapshots::claim_signal() {
  const struct sigaction current = current_action();
  if (current.sa_sigaction == on_signal) return true;
  if (current.sa_handler != SIG_DFL && current.sa_handler != SIG_IGN) return false;
  struct sigaction ours{};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  return sigaction(SIGURG, &ours, &before_) == 0;
}

Snapshot* Snapshots::open(int64_t thread) {
  int slot = 0;
  while (slot < used_ && slots_[slot].owner) ++slot;
  if (!slots_ || slot == kSlots) return nullptr;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGURG;
  event.sigev_value.sival_int = slot;
  event._sigev_un._tid = thread;
  Snapshot& snapshot = slots_[slot];
  if (timer_create(tasks::cpu_clock(thread), &event, &snapshot.timer) != 0) return nullptr;
  used_ += slot == used_;
  snapshot.owner = thread;
  snapshot.state = Snapshot::kIdle;
  return &snapshot;
}

void Snapshots::request(Snapshot& snapshot) {
  itimerspec left;
  if (timer_gettime(snapshot.timer, &left) != 0 || left.it_value.tv_nsec) return;
  auto idle = Snapshot::kIdle;
  snapshot.state.compare_exchange_strong(idle, Snapshot::kWanted);
  // A timer that expires while it is being set sends its signal at once, from this thread.
  constexpr itimerspec kSoon{{}, {0, 50'000}};
  timer_settime(snapshot.timer, 0, &kSoon, nullptr);
}

void Snapshots::close(Snapshot& snapshot) {
  timer_delete(snapshot.timer);
  snapshot.owner = 0;
}

void Snapshots::forked() {
  open_slots = nullptr;
  handlers_running = 0;
}

}  // namespace rocnb::host
