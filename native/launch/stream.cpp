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
#include "launch/hooks/signals.h"
#include "launch/identity.h"

namespace rocnb::launch {
namespace {

constexpr int kBatchMilliseconds = 20;
constexpr int64_t kStuckNs = 10'000'000'000, kStuckWhileDyingNs = 2'000'000'000;
constexpr int64_t kReportNs = 250'000'000;

enum Flush { kNone, kAtOnce, kDying };

// A child of fork or vfork must not wait for its parent's thread.
std::atomic<pid_t> streaming_process;
std::atomic<bool> exiting;
std::atomic<Flush> flush;
std::atomic<int> last_signal;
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

bool send_news(const Sink& sink, const Batch& batch) {
  heartbeat_ns = now_ns();
  return sink.send(batch);
}

void let_launches_report() {
  const int64_t until_ns = now_ns() + kReportNs;
  while (collector::pending() && now_ns() < until_ns) poll(nullptr, 0, 1);
}

// False if the sink takes no more.
bool serve_flush(const Sink& sink) {
  const Flush asked = flush;
  if (asked == kDying) let_launches_report();
  const bool open = send_news(sink, collector::drain());
  if (asked == kNone) return open;
  flush = kNone;
  if (const int signal = last_signal.exchange(0)) end_by(signal);
  return open;
}

void wait_while(bool (*busy)(), int64_t stuck_ns) {
  while (busy() && streaming_process && now_ns() - heartbeat_ns < stuck_ns) poll(nullptr, 0, 1);
}

// False if the sink takes no more.
bool await_launches(const Sink& sink, Timeout timeout) {
  for (size_t pending; (pending = collector::pending()); poll(nullptr, 0, 1)) {
    if (timeout.has_expired(pending)) break;
    if (!serve_flush(sink)) return false;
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

std::string frames_of(const Batch& batch, size_t room) {
  std::string frames(room, '\0');
  for (const Table& table : batch) {
    const std::string sizes =
        bytes_of(uint64_t{table.size()}) + bytes_of(uint32_t(table.layout().size()));
    const uint32_t checksum = adler32({sizes, table.layout(), {table.data(), table.size()}});
    frames.append(sizes + bytes_of(checksum) + table.layout()).append(table.data(), table.size());
  }
  return frames;
}

bool write_all(int descriptor, std::string_view bytes, bool is_socket) {
  while (!bytes.empty()) {
    const ssize_t written = is_socket ? send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                      : write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

void expect_stream() {
  heartbeat_ns = now_ns();
  flush = kNone;
  exiting = false;
  streaming_process = getpid();
  catch_ending_signals();
}

void expect_no_stream() { streaming_process = 0; }

bool is_streaming() { return streaming_process == getpid(); }

bool is_ending() { return exiting; }

void stream_session(const Settings& settings, const Sink& sink) {
  collector::with_session(describe_process);
  bool open = send_news(sink, collector::drain());
  for (int tick = 1; open && !exiting && !sink.wants_end(2); ++tick)
    if (flush != kNone || tick % (kBatchMilliseconds / 2) == 0) open = serve_flush(sink);
  collector::close();
  open = open && await_launches(sink, Timeout(settings.wait));
  const Batch last = collector::stop();
  if (open) send_news(sink, last);
  streaming_process = 0;
  if (const int signal = last_signal.exchange(0)) end_by(signal);
}

void flush_stream(bool dying) {
  if (!is_streaming()) return;
  flush = dying ? kDying : kAtOnce;
  wait_while([] { return flush != kNone; }, dying ? kStuckWhileDyingNs : kStuckNs);
}

bool end_after_flush(int signal) {
  if (!is_streaming()) return false;
  last_signal = signal;
  flush = kDying;
  return true;
}

void finish_stream() {
  if (!is_streaming()) return;
  exiting = true;
  wait_while([] { return true; }, kStuckNs);
}

}  // namespace rocnb::launch
