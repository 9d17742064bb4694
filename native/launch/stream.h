// Runs one session and sends its records out as they come, for rocnb/collect/stream.py to read.
//
// The stream is frames: the sizes of a table (64 bits) and of its layout (32), an Adler-32 of the
// rest of the frame, the layout, and the table.
//
// Every batch ends with the `status` table, so a reader can drop a batch that was cut short.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "collector/settings.h"
#include "collector/store.h"

namespace rocnb::launch {

// Names and values in turn, each ended by a NUL, and all in hexadecimal.
std::optional<Settings> decode_settings(std::string_view text);

// False, with errno set, if not all of it was written.
bool write_batch(int descriptor, const Batch& batch, bool is_socket);

struct Sink {
  // False once it takes no more.
  std::function<bool(const Batch&)> send;
  // Sleeps for this many milliseconds at most. True if the session is to end.
  std::function<bool(int)> wants_end;
};

// Returns when the running session has ended and its last batch is sent.
void stream_session(const Settings& settings, const Sink& sink);

// Call before the thread that will stream starts, so that an exit in between waits for it.
void expect_stream();

// Returns once all that is recorded so far has been sent, if this process has a stream.
void flush_stream();

// Ends the stream, if this process has one. It is safe in a signal handler, and gives up if the
// streaming thread is stuck.
void finish_stream();

}  // namespace rocnb::launch
