#include "launch/append.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "collector/periodic.h"
#include "launch/stream.h"

namespace rocnb::launch {
namespace {

// A thread with a table of descriptors of its own has room, however many the program holds.
int append_aside(const char* path, int flags, std::string_view bytes) try {
  constexpr long kCloseRange = 436, kUnshare = 2;  // newer than the oldest headers that we build on
  int error = EMFILE;
  background_thread([&] {
    if (syscall(kCloseRange, 0, ~0u, kUnshare) == 0 || (unshare(CLONE_FILES) == 0 && !close(0)))
      error = append_once(path, flags, bytes);
  }).join();
  return error;
} catch (const std::system_error&) {
  return EMFILE;
}

}  // namespace

int append_once(const char* path, int flags, std::string_view bytes) {
  const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600);
  if (file < 0) return errno;
  const int error = write_all(file, bytes, false) ? 0 : errno;
  return close(file) != 0 && !error ? errno : error;
}

int Appender::append(std::string bytes) {
  waiting_ = waiting_.empty() ? std::move(bytes) : std::move(waiting_) + bytes;
  if (waiting_.empty()) return 0;
  int error = append_once(path_.c_str(), flags_, waiting_);
  if (error == EMFILE) error = append_aside(path_.c_str(), flags_, waiting_);
  if (error == EMFILE || error == ENFILE) return 0;
  waiting_ = {};
  return error;
}

}  // namespace rocnb::launch
