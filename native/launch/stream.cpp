#include "launch/stream.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <string>

#include "collector/clock.h"
#include "collector/collector.h"
#include "launch/identity.h"

namespace rocnb::launch {
namespace {

constexpr int kBatchMilliseconds = 20;
constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kStuckNs = 10 * kSecond;

// A child of fork or vfork must not wait for its parent's thread.
std::atomic<pid_t> streaming_process;
std::atomic<bool> exiting;
std::atomic<int64_t> heartbeat_ns;

bool write_all(int descriptor, const void* data, size_t size, bool is_socket) {
  for (const char* next = static_cast<const char*>(data); size;) {
    const ssize_t written =
        is_socket ? send(descriptor, next, size, MSG_NOSIGNAL) : write(descriptor, next, size);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) next += written, size -= written;
  }
  return true;
}

bool send_news(const Sink& sink, const Batch& batch) {
  heartbeat_ns = now_ns();
  return batch.empty() || sink.send(batch);
}

// Until every recorded launch has reported, or none has for `patience_ns`.
bool await_launches(const Sink& sink, int64_t patience_ns) {
  size_t fewest = SIZE_MAX;
  int64_t since = 0;
  for (size_t pending; (pending = collector::pending()); poll(nullptr, 0, 1)) {
    if (pending < fewest) fewest = pending, since = now_ns();
    if (now_ns() - since > patience_ns) break;
    if (!send_news(sink, collector::drain())) return false;
  }
  return true;
}

}  // namespace

Settings decode_settings(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at + 1 < text.size(); at += 2)
    bytes += char(std::strtol(std::string(text.substr(at, 2)).c_str(), nullptr, 16));
  Settings settings;
  std::istringstream items(bytes);
  for (std::string name, value; getline(items, name, '\0') && getline(items, value, '\0');)
    settings.values[name].push_back(value);
  return settings;
}

bool write_batch(int descriptor, const Batch& batch, bool is_socket) {
  for (const Table& table : batch) {
    const uint64_t sizes[] = {table.layout().size(), table.size()};
    const std::string head =
        std::string(reinterpret_cast<const char*>(sizes), sizeof sizes) + table.layout();
    if (!write_all(descriptor, head.data(), head.size(), is_socket) ||
        !write_all(descriptor, table.data(), table.size(), is_socket))
      return false;
  }
  return true;
}

void expect_stream() {
  exiting = false;
  heartbeat_ns = now_ns();
  streaming_process = getpid();
}

void stream_session(const Settings& settings, const Sink& sink) {
  collector::with_session(describe_process);
  bool open = send_news(sink, collector::drain());
  for (int tick = 1; open && !exiting && !sink.wants_end(2); ++tick)
    if (tick % (kBatchMilliseconds / 2) == 0) open = send_news(sink, collector::drain());
  collector::close();
  open = open && await_launches(sink, settings.number("wait") * kSecond);
  const Batch last = collector::stop();
  if (open) send_news(sink, last);
  streaming_process = 0;
}

void finish_stream() {
  if (streaming_process != getpid()) return;
  exiting = true;
  while (streaming_process && now_ns() - heartbeat_ns < kStuckNs) poll(nullptr, 0, 1);
}

}  // namespace rocnb::launch
