// Ends the stream before an exec, and names the programs that rocnb cannot enter.
//
// A child of vfork comes here too, so nothing allocates unless this process has a stream.
#include <alloca.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "launch/hooks/next.h"
#include "launch/program.h"
#include "launch/stream.h"

namespace rocnb::launch {
namespace {

using Words = char* const*;

ROCNB_NEXT(daemon);
ROCNB_NEXT(execve);
ROCNB_NEXT(execvpe);
ROCNB_NEXT(fexecve);
ROCNB_NEXT(posix_spawn);
ROCNB_NEXT(posix_spawnp);

constexpr std::string_view kPreload = "LD_PRELOAD=";

bool has_collector(const char* preload) { return std::strstr(preload, "librocnb_launch.so"); }

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::count(names.begin(), names.end(), name);
}

const char* value_of(Words environment, std::string_view prefix) {
  for (; environment && *environment; ++environment)
    if (!std::strncmp(*environment, prefix.data(), prefix.size()))
      return *environment + prefix.size();
  return nullptr;
}

// The causes are worded in rocnb/collect/decode/explain.py.
const char* why_unfollowed(const char* file, std::string_view name, Words environment) {
  const char* launch = value_of(environment, "ROCNB_LAUNCH=");
  const char* preload = value_of(environment, kPreload);
  // An empty value opts out. Python's ctypes runs these to find a library.
  if ((launch && !*launch) || is_among(name, {"ldconfig", "objdump", "gcc", "cc", "ld"}))
    return nullptr;
  if (!launch || !preload || !has_collector(preload)) return "environment";
  if (is_among(name, {"docker", "podman", "apptainer", "singularity", "enroot"}))
    return "container";
  if (name == "sbatch" || (program_settings()->folder.empty() && is_among(name, {"srun", "ssh"})))
    return "host";
  struct stat about;
  return stat(file, &about) == 0 && about.st_mode & S_ISUID && about.st_uid != geteuid() ? "setuid"
                                                                                         : nullptr;
}

// A search of PATH tries one file after another.
bool may_run(const char* file) { return !std::strchr(file, '/') || access(file, X_OK) == 0; }

void check_followed(const char* file, Words environment) {
  if (!program_settings() || !may_run(file)) return;
  const char* const slash = std::strrchr(file, '/');
  const char* const name = slash ? slash + 1 : file;
  if (const char* cause = why_unfollowed(file, name, environment)) {
    char line[300];
    report_unfollowed({line, size_t(std::snprintf(line, sizeof line, "%s %.255s\n", cause, name))});
  }
}

// A script that sets LD_PRELOAD for an allocator of its own does not mean to drop the collector.
template <typename Start>
int with_collector(const char* file, Words environment, Start start) {
  const char* const launch = value_of(environment, "ROCNB_LAUNCH=");
  const char* const preload = value_of(environment, kPreload);
  if (program_settings() && launch && *launch && preload && *preload && !has_collector(preload)) {
    size_t count = 0;
    while (environment[count]) ++count;
    char** const changed = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
    std::copy_n(environment, count + 1, changed);
    const size_t size = kPreload.size() + std::strlen(preload) + std::strlen(own_libraries()) + 1;
    char* const both = static_cast<char*>(alloca(size));
    std::snprintf(both, size, "%s%s%s", kPreload.data(), preload, own_libraries());
    std::replace(changed, changed + count, const_cast<char*>(preload) - kPreload.size(), both);
    environment = changed;
  }
  check_followed(file, environment);
  return start(environment);
}

template <typename Exec>
int replace_program(const char* file, Words environment, Exec exec) {
  const bool records = program_settings() && is_streaming() && may_run(file);
  with_collector(file, environment, [&](Words whole) {
    if (records) finish_stream();
    return exec(whole);
  });
  const int error = errno;
  if (records && !program_settings()->attachable) begin_process();
  errno = error;
  return -1;
}

// Calls `exec` with the words of an execl, and with whatever follows their end.
template <typename Exec>
int with_words(const char* first, va_list rest, Exec exec) {
  size_t count = 1;
  va_list counting;
  va_copy(counting, rest);
  for (const char* word = first; word; ++count) word = va_arg(counting, const char*);
  va_end(counting);
  char** const words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (size_t place = 1; place < count; ++place) words[place] = va_arg(rest, char*);
  return exec(words);
}

}  // namespace
}  // namespace rocnb::launch

using namespace rocnb::launch;

extern "C" {

int execve(const char* file, char* const words[], char* const environment[]) {
  return replace_program(file, environment,
                         [&](Words whole) { return next_execve()(file, words, whole); });
}

int execvpe(const char* file, char* const words[], char* const environment[]) {
  return replace_program(file, environment,
                         [&](Words whole) { return next_execvpe()(file, words, whole); });
}

int fexecve(int file, char* const words[], char* const environment[]) {
  return replace_program("a program", environment,
                         [&](Words whole) { return next_fexecve()(file, words, whole); });
}

// The oldest C library that we build on lacks this one.
int execveat(int folder, const char* file, char* const words[], char* const environment[],
             int flags) {
  return replace_program("a program", environment, [&](Words whole) {
    return int(syscall(SYS_execveat, folder, file, words, whole, flags));
  });
}

// The C library ends the parent from within, past every hook.
int daemon(int keep_folder, int keep_files) {
  const pid_t parent = getpid();
  const bool records = program_settings() && is_streaming();
  if (records) finish_stream();
  const int status = next_daemon()(keep_folder, keep_files), error = errno;
  if (records && getpid() == parent && !program_settings()->attachable) begin_process();
  errno = error;
  return status;
}

int execv(const char* file, char* const words[]) { return execve(file, words, environ); }

int execvp(const char* file, char* const words[]) { return execvpe(file, words, environ); }

#define ROCNB_EXEC_WITH_LIST(function, call)                                       \
  int function(const char* file, const char* first, ...) {                         \
    va_list rest;                                                                  \
    va_start(rest, first);                                                         \
    const int status = with_words(first, rest, [&](Words words) { return call; }); \
    va_end(rest);                                                                  \
    return status;                                                                 \
  }

ROCNB_EXEC_WITH_LIST(execl, execv(file, words))
ROCNB_EXEC_WITH_LIST(execlp, execvp(file, words))
ROCNB_EXEC_WITH_LIST(execle, execve(file, words, va_arg(rest, Words)))

int posix_spawn(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const words[],
                char* const environment[]) {
  return with_collector(file, environment, [&](Words whole) {
    return next_posix_spawn()(child, file, actions, attributes, words, whole);
  });
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const words[],
                 char* const environment[]) {
  return with_collector(file, environment, [&](Words whole) {
    return next_posix_spawnp()(child, file, actions, attributes, words, whole);
  });
}

}  // extern "C"
