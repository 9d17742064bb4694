// Appends to a file that is opened anew each time: a program may close descriptors that it does
// not know, and reuse them.
#pragma once

#include <string>
#include <string_view>

namespace rocnb::launch {

// Gives errno, or 0. It allocates nothing.
int append_once(const char* path, int flags, std::string_view bytes);

class Appender {
 public:
  Appender(std::string path, int flags) : path_(std::move(path)), flags_(flags) {}
  // Gives errno, or 0. What a shortage of descriptors holds up goes out with a later call.
  int append(std::string bytes);

 private:
  const std::string path_;
  const int flags_;
  std::string waiting_;
};

}  // namespace rocnb::launch
