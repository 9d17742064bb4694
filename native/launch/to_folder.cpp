#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string>

#include "collector/clock.h"
#include "collector/collector.h"
#include "collector/periodic.h"
#include "launch/append.h"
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

void stream_to_file(const Settings& settings) {
  // A process id can recur on another host, and after exec.
  const std::string name =
      host_name() + "." + std::to_string(getpid()) + "." + std::to_string(now_ns()) + ".records";
  Appender file(settings.folder + "/" + name, O_CREAT);
  const auto send = [&](const Batch& batch) {
    const int error = file.append(frames_of(batch));
    if (error) report_failure(settings.folder, error);
    return !error;
  };
  stream_session(settings,
                 {send, [](int milliseconds) { return poll(nullptr, 0, milliseconds) > 0; }});
}

}  // namespace

void record_to_folder(const Settings& settings) {
  // Shells and other helpers that record nothing get no thread and no file.
  collector::start(settings, [&settings] {
    try {
      expect_stream();
      background_thread([&settings] { stream_to_file(settings); }).detach();
    } catch (const std::system_error& error) {
      expect_no_stream();
      report_failure(settings.folder, error.code().value());
    }
  });
  // Calls are traced elsewhere, and are found only by this first batch. An exec can come at once.
  if (settings.functions) flush_stream(false);
}

void tell_launcher(const Settings& settings, std::string_view line) {
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%s/unfollowed", settings.folder.c_str());
  append_once(path, O_CREAT, line);
}

}  // namespace rocnb::launch
