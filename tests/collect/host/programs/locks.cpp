// Four threads each take and release one mutex 1,000 times. It is built as a program and a library.
#include <pthread.h>
#include <unistd.h>

pthread_mutex_t shared_mutex = PTHREAD_MUTEX_INITIALIZER;
volatile long total;

[[gnu::noinline]] void add_one() {
  pthread_mutex_lock(&shared_mutex);
  total = total + 1;
  pthread_mutex_unlock(&shared_mutex);
  asm("");  // no tail call
}

void* worker(void*) {
  for (int turn = 0; turn < 1000; ++turn) add_one();
  usleep(50'000);
  return nullptr;
}

extern "C" [[gnu::noinline]] int run() {
  pthread_t threads[4];
  total = 0;
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, worker, nullptr);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
  return total;
}

int main() { return run() != 4000; }
