// Every kind of wait once. A thread finds each lock taken, and waits 50 ms or more for it.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

std::mutex queue_mutex, quiet_mutex;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_barrier_t barrier;
std::condition_variable never;
volatile int turn;

[[gnu::noinline]] void take_queue() {
  turn = 1;
  const std::lock_guard held(queue_mutex);  // the contended line
}

[[gnu::noinline]] void read_table() {
  turn = 2;
  pthread_rwlock_rdlock(&table_lock);
  pthread_rwlock_unlock(&table_lock);
}

void waiter() {
  pthread_setname_np(pthread_self(), "waiter");
  take_queue();
  read_table();
  std::unique_lock quiet(quiet_mutex);
  never.wait_for(quiet, std::chrono::milliseconds(20));
  pthread_barrier_wait(&barrier);
}

void hold_until(int wanted, int microseconds) {
  while (turn != wanted) usleep(100);
  usleep(microseconds);
}

// An error-checking mutex still reports a second lock, and errno is left alone.
bool errors_are_kept() {
  pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  errno = EDOM;
  return !pthread_mutex_lock(&checked) && pthread_mutex_lock(&checked) == EDEADLK &&
         !pthread_mutex_unlock(&checked) && pthread_mutex_unlock(&checked) == EPERM &&
         errno == EDOM;
}

// For use as a library: finds a lock taken, with no second thread.
extern "C" int relock() {
  const std::lock_guard held(quiet_mutex);
  const timespec long_ago{};
  return pthread_mutex_timedlock(quiet_mutex.native_handle(), &long_ago);
}

int main(int count, char** words) {
  const std::string mode = count > 1 ? words[1] : "";
  if (mode == "errors") return !errors_are_kept();
  pthread_barrier_init(&barrier, nullptr, 2);
  queue_mutex.lock();
  pthread_rwlock_wrlock(&table_lock);
  std::thread thread(waiter);
  hold_until(1, 400'000);
  if (mode == "deadlock") _exit(0);
  if (mode == "crash") abort();
  queue_mutex.unlock();
  hold_until(2, 150'000);
  pthread_rwlock_unlock(&table_lock);
  pthread_barrier_wait(&barrier);
  thread.join();
}
