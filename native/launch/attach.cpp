// An attacher sends its settings on one line, reads the stream, and hangs up to detach.
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>

#include "collector/collector.h"
#include "collector/periodic.h"
#include "launch/modes.h"
#include "launch/stream.h"

namespace rocnb::launch {
namespace {

constexpr size_t kMostSettingsBytes = 1 << 20;
constexpr timeval kTimeout{30, 0};

// A descriptor of ours. The program may close it behind our back, and use its number again.
class Socket {
 public:
  Socket() = default;
  explicit Socket(int descriptor) : descriptor_(descriptor), cookie_(cookie()) {}
  int descriptor() const { return descriptor_; }
  bool is_ours() const { return cookie_ && cookie() == cookie_; }
  void close() {
    if (is_ours()) ::close(descriptor_);
    *this = {};
  }

 private:
  uint64_t cookie() const {
    uint64_t value = 0;
    socklen_t size = sizeof value;
    getsockopt(descriptor_, SOL_SOCKET, SO_COOKIE, &value, &size);
    return value;
  }

  int descriptor_ = -1;
  uint64_t cookie_ = 0;
};

Socket listener, attacher;

// An abstract address leaves no file behind. Anyone can connect to one, so the peer is checked.
bool listen_for_attachers() {
  sockaddr_un address{AF_UNIX, {}};
  const int length = std::sprintf(address.sun_path + 1, "rocnb/%d", getpid());
  listener = Socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return bind(listener.descriptor(), reinterpret_cast<sockaddr*>(&address),
              offsetof(sockaddr_un, sun_path) + 1 + length) == 0 &&
         listen(listener.descriptor(), 4) == 0;
}

bool is_own_user(int connection) {
  ucred peer;
  socklen_t size = sizeof peer;
  return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

bool is_readable(const Socket& socket, int milliseconds) {
  pollfd watched{socket.descriptor(), POLLIN, 0};
  return poll(&watched, 1, milliseconds) > 0;
}

// Empty if no whole line came.
std::string read_line(int connection) {
  std::string line;
  char piece[4096];
  while (line.empty() || line.back() != '\n') {
    const ssize_t size = read(connection, piece, sizeof piece);
    if (size <= 0 || line.size() > kMostSettingsBytes) return "";
    line.append(piece, size);
  }
  return line;
}

void serve() {
  const int connection = attacher.descriptor();
  if (!is_own_user(connection)) return;
  for (const int timeout : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(connection, SOL_SOCKET, timeout, &kTimeout, sizeof kTimeout);
  const std::optional<Settings> settings = decode_settings(read_line(connection));
  if (!settings || !collector::start(*settings)) return;
  expect_stream();
  const auto send = [&](const Batch& batch) {
    return attacher.is_ours() && write_all(connection, frames_of(batch), true);
  };
  const auto wants_end = [](int milliseconds) {
    // One at a time: a second attacher learns at once that it must wait.
    if (listener.is_ours()) Socket(accept4(listener.descriptor(), {}, {}, SOCK_CLOEXEC)).close();
    return is_readable(attacher, milliseconds);
  };
  stream_session(*settings, {send, wants_end});
}

}  // namespace

void accept_attachers() try {
  // A forked child holds its parent's.
  listener.close();
  attacher.close();
  if (!listen_for_attachers()) return listener.close();
  background_thread([] {
    while (listener.is_ours() || listen_for_attachers()) {
      if (!is_readable(listener, 1000) || !listener.is_ours()) continue;
      attacher = Socket(accept4(listener.descriptor(), {}, {}, SOCK_CLOEXEC));
      serve();
      attacher.close();
    }
  }).detach();
} catch (const std::system_error&) {  // no thread to be had, so attachers will find no listener
  listener.close();
}

}  // namespace rocnb::launch
