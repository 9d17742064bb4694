#include "rocm/code/image.h"

#include <cstdlib>
#include <fstream>

namespace rocnb::rocm {
namespace {

std::string percent_decoded(const std::string& text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '%' && i + 2 < text.size();
    decoded += escaped ? char(std::strtol(text.substr(i + 1, 2).c_str(), nullptr, 16)) : text[i];
    if (escaped) i += 2;
  }
  return decoded;
}

// Reads file://path#offset=…&size=…, where the part after the path is optional.
std::string read_file_uri(const std::string& uri) {
  const std::string scheme = "file://";
  if (uri.rfind(scheme, 0) != 0) return {};
  const size_t query = uri.find_first_of("#?");
  const auto parameter = [&](const std::string& name) -> uint64_t {
    const size_t at = uri.find(name, query);
    return at == std::string::npos ? 0 : std::strtoull(uri.c_str() + at + name.size(), nullptr, 0);
  };
  std::ifstream file(percent_decoded(uri.substr(scheme.size(), query - scheme.size())),
                     std::ios::binary | std::ios::ate);
  const uint64_t offset = parameter("offset="), size = parameter("size=");
  if (!file || offset + size > uint64_t(file.tellg())) return {};
  std::string bytes(size ? size : uint64_t(file.tellg()) - offset, '\0');
  return file.seekg(offset).read(bytes.data(), bytes.size()) ? bytes : std::string();
}

}  // namespace

std::shared_ptr<const Image> copy_image(const std::string& uri,
                                        const std::function<std::string()>& from_memory) {
  std::string bytes = read_file_uri(uri);
  if (bytes.empty()) bytes = from_memory();
  return bytes.empty() ? nullptr : std::make_shared<const Image>(std::move(bytes));
}

}  // namespace rocnb::rocm
