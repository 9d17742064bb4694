#include "launch/stream.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <stdexcept>
#include <string>

#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/timeout.h"
#include "launch/identity.h"

namespace rocnb::launch {
namespace {

constexpr int kBatchMilliseconds = 20;
constexpr int64_t kStuckNs = 10'000'000'000;

// A child of fork or vfork must not wait for its parent's thread.
std::atomic<pid_t> streaming_process;
std::atomic<bool> exiting, flushing;
std::atomic<int64_t> heartbeat_ns;

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Our own, since a preloaded library must not bring a second zlib into the program.
uint32_t adler32(std::initializer_list<std::string_view> pieces) {
  constexpr uint32_t kModulus = 65521, kBytesBeforeOverflow = 5552;
  uint32_t low = 1, high = 0, count = 0;
  for (const std::string_view piece : pieces)
    for (const unsigned char byte : piece) {
      high += low += byte;
      if (++count == kBytesBeforeOverflow) low %= kModulus, high %= kModulus, count = 0;
    }
  return high % kModulus << 16 | low % kModulus;
}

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

// False if the sink takes no more.
bool await_launches(const Sink& sink, Timeout timeout) {
  for (size_t pending; (pending = collector::pending()); poll(nullptr, 0, 1)) {
    if (timeout.has_expired(pending)) break;
    if (!send_news(sink, collector::drain())) return false;
  }
  return true;
}

}  // namespace

std::optional<Settings> decode_settings(std::string_view text) try {
  std::string bytes;
  for (size_t at = 0; at + 1 < text.size(); at += 2)
    bytes += char(std::strtol(std::string(text.substr(at, 2)).c_str(), nullptr, 16));
  Settings::Text values;
  std::istringstream items(bytes);
  for (std::string name, value; getline(items, name, '\0') && getline(items, value, '\0');)
    values[name].push_back(value);
  if (values.empty()) return std::nullopt;
  return Settings::parse(values);
} catch (const std::invalid_argument&) {
  return std::nullopt;
}

bool write_batch(int descriptor, const Batch& batch, bool is_socket) {
  for (const Table& table : batch) {
    const std::string sizes =
        bytes_of(uint64_t{table.size()}) + bytes_of(uint32_t(table.layout().size()));
    const uint32_t checksum = adler32({sizes, table.layout(), {table.data(), table.size()}});
    const std::string head = sizes + bytes_of(checksum) + table.layout();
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
    if (const bool asked = flushing; asked || tick % (kBatchMilliseconds / 2) == 0) {
      open = send_news(sink, collector::drain());
      if (asked) flushing = false;
    }
  collector::close();
  open = open && await_launches(sink, Timeout(settings.wait));
  const Batch last = collector::stop();
  if (open) send_news(sink, last);
  streaming_process = 0;
}

void flush_stream() {
  if (streaming_process != getpid()) return;
  flushing = true;
  while (flushing && streaming_process && now_ns() - heartbeat_ns < kStuckNs) poll(nullptr, 0, 1);
}

void finish_stream() {
  if (streaming_process != getpid()) return;
  exiting = true;
  while (streaming_process && now_ns() - heartbeat_ns < kStuckNs) poll(nullptr, 0, 1);
}

}  // namespace rocnb::launch
