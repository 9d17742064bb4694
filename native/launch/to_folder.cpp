#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>

#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/periodic.h"
#include "launch/identity.h"
#include "launch/modes.h"
#include "launch/stream.h"

namespace rocnb::launch {
namespace {

// The launcher made this file beforehand, so that there is room for it on a full disk.
void report_failure(const std::string& folder, int32_t error) {
  const int file = open((folder + "/errno").c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0 || write(file, &error, sizeof error) < 0)
    dprintf(STDERR_FILENO, "rocnb: %s cannot write its records to %s: %s.\n", host_name().c_str(),
            folder.c_str(), std::strerror(error));
  if (file >= 0) close(file);
}

// Opened anew each time: a program may close descriptors that it does not know, and reuse them.
bool append(const std::string& folder, const std::string& name, const Batch& batch) {
  const int file =
      open((folder + "/" + name).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  bool written = file >= 0 && write_batch(file, batch, false);
  int error = errno;
  if (file >= 0 && close(file) != 0 && written) written = false, error = errno;
  if (!written) report_failure(folder, error);
  return written;
}

void stream_to_file(const Settings& settings) {
  // A process id can recur on another host, and after exec.
  const std::string name =
      host_name() + "." + std::to_string(getpid()) + "." + std::to_string(now_ns()) + ".records";
  const std::string folder = settings.folder;
  stream_session(settings, {[&](const Batch& batch) { return append(folder, name, batch); },
                            [](int milliseconds) { return poll(nullptr, 0, milliseconds) > 0; }});
}

}  // namespace

void record_to_folder(const Settings& settings) {
  // Shells and other helpers that record nothing get no thread and no file.
  collector::start(settings, [&settings] {
    try {
      expect_stream();
      background_thread([&settings] { stream_to_file(settings); }).detach();
    } catch (const std::system_error& error) {
      report_failure(settings.folder, error.code().value());
    }
  });
  // Calls are traced elsewhere, and are found only by this first batch. An exec can come at once.
  if (settings.functions) flush_stream();
}

}  // namespace rocnb::launch
