// Runs one session and sends its records out as they come, for decode/stream.py to read.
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
#include <string>
#include <string_view>

#include "collector/settings.h"
#include "collector/store/store.h"

namespace rocnb::launch {

// Names and values in turn, each ended by a NUL, and all in hexadecimal.
std::optional<Settings> decode_settings(std::string_view text);

// The batch's frames, after this many bytes that are left for the caller.
std::string frames_of(const Batch& batch, size_t room = 0);

// False, with errno set, if not all of it was written.
bool write_all(int descriptor, std::string_view bytes, bool is_socket);

struct Sink {
  // False once it takes no more. An empty batch is a chance to send what was held up.
  std::function<bool(const Batch&)> send;
  // Sleeps for this many milliseconds at most. True if the session is to end.
  std::function<bool(int)> wants_end;
};

// Returns when the running session has ended and its last batch is sent.
void stream_session(const Settings& settings, const Sink& sink);

// Call before the thread that will stream starts, so that an exit in between waits for it.
void expect_stream();
// That thread could not be started.
void expect_no_stream();

bool is_streaming();
// Whether `finish_stream` ended the last stream.
bool is_ending();

// Returns once all that is recorded so far has been sent, if this process has a stream. For a
// process that is `dying`, kernels that have just ended get a moment to report. It is safe in a
// signal handler.
void flush_stream(bool dying);
// The same, but it returns at once, and the signal is sent afterwards. False with no stream.
bool end_after_flush(int signal);

// Ends the stream, if this process has one. It is safe in a signal handler, and gives up if the
// streaming thread is stuck.
void finish_stream();

}  // namespace rocnb::launch
