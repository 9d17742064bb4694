// A notebook's child records whenever the notebook does. The two share one file in memory, which
// rocnb/collect/runners/children.py describes. No folder can be left behind, whoever dies.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <string>
#include <system_error>

#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/hooks.h"
#include "collector/periodic.h"
#include "launch/append.h"
#include "launch/modes.h"
#include "launch/stream.h"

namespace rocnb::launch {
namespace {

constexpr int kIdleMilliseconds = 20, kTicksBetweenChecks = 50;

struct Slot {
  std::atomic<uint64_t> owner;  // the process's id above that of its following thread
  std::atomic<uint64_t> reached;
};

struct Shared {
  std::atomic<uint64_t> turn;  // odd during a profile
  uint64_t settings_size;
  Slot slots[4095];
  char settings[448 << 10];
};
static_assert(sizeof(Shared) == 512 << 10);

// Goes before each batch. Stream 0 holds the lines of `tell_parent`.
struct Envelope {
  uint64_t turn = 0, stream = 0, size = 0;  // the size includes this
  char magic[8] = {'\xf0', 'r', 'o', 'c', 'n', 'b', '\xf1', '\xf2'};
};

Shared* shared;
const std::string *path, *name;

// Changed by one thread at a time: the one that sets `claimed` first, and then the one it starts.
uint64_t turn;
const Settings* session_settings;
std::atomic<bool> claimed;
std::atomic<uint64_t> leavings;  // a thread ends once this has moved

// Its process id may be another's by now.
bool parent_lives() {
  char link[128];
  const ssize_t size = readlink(path->c_str(), link, sizeof link);
  return size > 0 && std::string_view(link, size).find(*name) != std::string_view::npos;
}

Slot* take_slot() {
  const uint64_t own = uint64_t(getpid()) << 32 | thread_id();
  for (Slot& slot : shared->slots) {
    uint64_t owner = slot.owner;
    const bool free = !owner || (kill(owner >> 32, 0) != 0 && errno == ESRCH);
    if (free && slot.owner.compare_exchange_strong(owner, own)) return &slot;
  }
  return nullptr;
}

// Starts a session if the notebook is in a profile.
void catch_up(void (*on_first_use)()) {
  std::string encoded;
  do {
    turn = shared->turn;
    encoded.assign(shared->settings, std::min(shared->settings_size, sizeof shared->settings));
  } while (turn != shared->turn);
  const std::optional<Settings> settings = turn % 2 ? decode_settings(encoded) : std::nullopt;
  delete std::exchange(session_settings, settings ? new Settings(*settings) : nullptr);
  if (!settings) return;
  if (!on_first_use) expect_stream();
  collector::start(*settings, on_first_use ? on_first_use : std::function<void()>());
}

void stream_to_parent(const Settings& settings) {
  Appender file(*path, 0);
  const uint64_t stream = uint64_t(now_ns()) << 22 | getpid();
  const auto send = [&](const Batch& batch) {
    if (shared->turn > turn + 1 || !parent_lives()) return false;  // no one waits for it
    std::string bytes = frames_of(batch, sizeof(Envelope));
    const Envelope envelope{turn, stream, bytes.size()};
    std::memcpy(bytes.data(), &envelope, sizeof envelope);
    return file.append(batch.empty() ? "" : std::move(bytes)) == 0;
  };
  stream_session(settings, {send, [](int milliseconds) {
                              poll(nullptr, 0, milliseconds);
                              return shared->turn != turn;
                            }});
}

void follow(uint64_t since) {
  Slot* const slot = take_slot();
  for (int tick = 1; leavings == since; ++tick) {
    if (slot) slot->reached = turn;
    if (session_settings) {
      stream_to_parent(Settings(*session_settings));
      if (is_ending() || leavings != since) break;
      delete std::exchange(session_settings, nullptr);
    }
    if (shared->turn != turn)
      catch_up(nullptr);
    else if (poll(nullptr, 0, kIdleMilliseconds);
             tick % kTicksBetweenChecks == 0 && !parent_lives())
      break;
  }
}

void start_thread() try {
  if (session_settings) expect_stream();
  background_thread([since = leavings.load()] { follow(since); }).detach();
} catch (const std::system_error&) {
  expect_no_stream();  // the notebook names a child that has the GPU and no slot
}

// Shells and other helpers that record nothing get no thread.
void on_first_use() {
  if (!claimed.exchange(true)) start_thread();
}

void on_runtime_start() {
  if (claimed.exchange(true)) return;
  if (shared->turn != turn) {
    if (session_settings) collector::stop();
    catch_up(nullptr);
  }
  start_thread();
}

}  // namespace

bool find_parent(const Settings& settings) {
  path = new std::string("/proc/" + std::to_string(settings.launcher) + "/fd/" +
                         std::to_string(settings.shared_descriptor));
  name = &settings.shared_file;
  const int file = parent_lives() ? open(path->c_str(), O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return false;
  void* const mapped = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  shared = mapped == MAP_FAILED ? nullptr : static_cast<Shared*>(mapped);
  return shared;
}

void follow_parent() {
  ++leavings;  // after an exec that failed, the last thread may not have ended yet
  claimed = false;
  session_settings = nullptr;  // after a fork, another thread may have been changing it
  collector::on_runtime_start(on_runtime_start);
  catch_up(on_first_use);
}

void leave_parent() {
  ++leavings;
  if (!claimed.exchange(true)) return void(collector::stop());
  finish_stream();
}

void tell_parent(std::string_view line) {
  struct {
    Envelope envelope;
    char line[512];
  } message;
  const size_t size = sizeof(Envelope) + line.copy(message.line, sizeof message.line);
  message.envelope = {shared->turn, 0, size};
  if (message.envelope.turn % 2 && parent_lives())
    append_once(path->c_str(), 0, {reinterpret_cast<char*>(&message), size});
}

}  // namespace rocnb::launch
