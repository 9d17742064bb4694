#include "host/calls/pthread_hooks.h"

#include <pthread.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "collector/collector.h"
#include "host/calls/calls.h"

#if !__GLIBC_PREREQ(2, 30)  // a program may still run on a newer one, and use these
extern "C" {
[[gnu::weak]] int pthread_mutex_clocklock(pthread_mutex_t*, clockid_t, const timespec*);
[[gnu::weak]] int pthread_rwlock_clockrdlock(pthread_rwlock_t*, clockid_t, const timespec*);
[[gnu::weak]] int pthread_rwlock_clockwrlock(pthread_rwlock_t*, clockid_t, const timespec*);
[[gnu::weak]] int pthread_cond_clockwait(pthread_cond_t*, pthread_mutex_t*, clockid_t,
                                         const timespec*);
}
#endif

namespace rocnb::host {
namespace {

bool counts() { return collector::recording() && !is_own_work(); }

// It also ends when its thread is cancelled.
struct OpenCall {
  explicit OpenCall(const Callee& callee, const void* lock = nullptr) {
    calls::enter(callee, this, true, lock);
  }
  ~OpenCall() { calls::leave(this); }
};

template <typename Call>
int brief(const Callee& callee, Call call) {
  if (!counts()) return call();
  const int64_t began = calls::ticks.now();
  const int result = call();
  calls::add(callee, began);
  return result;
}

template <typename Call>
int blocking(const Callee& callee, Call call) {
  if (!counts()) return call();
  const OpenCall open(callee);
  return call();
}

// Trying first is what tells a lock that was taken from one that was only slow.
template <typename Attempt, typename Call>
int locking(const Callee& callee, const volatile void* lock, Attempt attempt, Call call) {
  if (!counts()) return call();
  const int64_t began = calls::ticks.now();
  if (const int result = attempt(); result != EBUSY) return calls::add(callee, began), result;
  const OpenCall open(callee, const_cast<const void*>(lock));
  return call();
}

struct Routine {
  void* (*function)(void*);
  void* argument;
};

void* run_thread(void* given) {
  const Routine routine = *static_cast<Routine*>(given);
  std::free(given);
  struct Named {
    ~Named() { calls::note_thread_name(); }
  } named;
  const OpenCall open({"start_thread", 0, {}, {}});
  return routine.function(routine.argument);
}

int create_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                  void* argument) {
  auto* routine = counts() ? static_cast<Routine*>(std::malloc(sizeof(Routine))) : nullptr;
  if (!routine) return pthread_create(thread, attributes, function, argument);
  *routine = {function, argument};
  const int result = pthread_create(thread, attributes, run_thread, routine);
  if (result != 0) std::free(routine);
  return result;
}

template <typename... Arguments>
auto pointer_like(int (*)(Arguments...)) -> int (*)(Arguments...);

// The real functions are called by name and their addresses never taken: in a program that is not
// position-independent, such an address can lead back to the hook.
// clang-format off
#define HOOK(name, result)                                                                  \
  {#name, uintptr_t(decltype(pointer_like(name))([](auto first, auto... rest)               \
                                                     __attribute__((always_inline)) {       \
    const Callee callee{#name, uintptr_t(__builtin_return_address(0)) - 1, {}, {}};         \
    return result;                                                                          \
  }))}
#define CALL(name) [&] { return name(first, rest...); }
#define BRIEF(name) HOOK(name, brief(callee, CALL(name)))
#define BLOCKING(name) HOOK(name, blocking(callee, CALL(name)))
#define LOCKING(name, attempt) \
  HOOK(name, locking(callee, first, [&] { return attempt(first); }, CALL(name)))
// clang-format on

const auto& hooks() {
  static const std::pair<std::string_view, uintptr_t> all[] = {
      HOOK(pthread_create, brief(callee, CALL(create_thread))),
      BLOCKING(pthread_join),
      LOCKING(pthread_mutex_lock, pthread_mutex_trylock),
      LOCKING(pthread_mutex_timedlock, pthread_mutex_trylock),
      LOCKING(pthread_mutex_clocklock, pthread_mutex_trylock),
      BRIEF(pthread_mutex_trylock),
      BRIEF(pthread_mutex_unlock),
      LOCKING(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock),
      LOCKING(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock),
      LOCKING(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock),
      LOCKING(pthread_rwlock_wrlock, pthread_rwlock_trywrlock),
      LOCKING(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock),
      LOCKING(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock),
      BRIEF(pthread_rwlock_tryrdlock),
      BRIEF(pthread_rwlock_trywrlock),
      BRIEF(pthread_rwlock_unlock),
      LOCKING(pthread_spin_lock, pthread_spin_trylock),
      BRIEF(pthread_spin_trylock),
      BRIEF(pthread_spin_unlock),
      BLOCKING(pthread_cond_wait),
      BLOCKING(pthread_cond_timedwait),
      BLOCKING(pthread_cond_clockwait),
      BLOCKING(pthread_barrier_wait),
  };
  return all;
}

}  // namespace

bool is_pthread_hook(uintptr_t function) {
  for (const auto& [name, hook] : hooks())
    if (hook == function) return true;
  return false;
}

uintptr_t pthread_hook(std::string_view function) {
  if (function.substr(0, 8) != "pthread_") return 0;
  for (const auto& [name, hook] : hooks())
    if (name == function) return hook;
  return 0;
}

}  // namespace rocnb::host
