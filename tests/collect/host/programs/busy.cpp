// Spins and sleeps, and fails if a sleep was cut short.
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <stdexcept>
#include <string>

long now_ms() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

[[gnu::noipa]] void spin(long milliseconds) {
  for (const long end = now_ms() + milliseconds; now_ms() < end;)
    for (volatile int turn = 0; turn < 20'000; turn = turn + 1) {
    }
}

volatile int done;

[[gnu::noipa]] void light() { spin(300), done = 1; }
[[gnu::noipa]] void heavy() { spin(700), done = 2; }

// Leaves return addresses on the stack, where `nap` will have its buffer.
[[gnu::noipa]] void litter(int depth) {
  volatile char room[40];
  room[0] = depth;
  if (depth) litter(depth - 1);
  done = room[0];
}

[[gnu::noipa]] bool nap() {
  volatile char untouched[2000];
  untouched[0] = 0;
  return usleep(200'000) == 0 && poll(nullptr, 0, 100) == 0 && !untouched[0];
}

[[gnu::noipa]] bool rest() {
  litter(20);
  const bool slept = nap();
  done = 3;
  return slept;
}

bool fidget() {
  for (int turn = 0; turn < 3000; ++turn)
    if (usleep(20) != 0) return false;
  return true;
}

[[gnu::noipa]] int fibonacci(int number) {
  if (number < 2) return done = number;
  const int sum = fibonacci(number - 1) + fibonacci(number - 2);
  return done = sum;
}

[[gnu::noipa]] void fail(int code) {
  if (code) throw std::runtime_error(std::to_string(code));
}

[[gnu::noipa]] int recover() {
  int caught = 0;
  for (int code = 0; code < 4; ++code) {
    try {
      fail(code);
    } catch (const std::runtime_error&) {
      ++caught;
    }
  }
  return caught;
}

[[gnu::noipa]] void too_short() {}

int main(int, char** words) {
  const std::string mode = words[1];
  if (mode == "spin") light(), heavy();
  if (mode == "rest") return !rest();
  if (mode == "fidget") return !fidget();
  if (mode == "own-handler") signal(SIGURG, [](int) {}), light();
  if (mode == "count") return fibonacci(10) != 55 || recover() != 3;
  if (mode == "short") too_short();
  if (mode == "fail") return fibonacci(3) + 5;
  if (mode == "family") {
    fibonacci(2);
    if (fork() == 0) fibonacci(3), execl(words[0], words[0], "count", nullptr);
    while (wait(nullptr) > 0) {
    }
  }
}
