#pragma once

#include <link.h>

#include <string>
#include <string_view>
#include <vector>

namespace rocnb {

// The paths of the loaded libraries whose file names start with `prefix`.
inline std::vector<std::string> loaded_libraries(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    std::vector<std::string> paths;
  } search{prefix, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        auto& found = *static_cast<Search*>(data);
        const std::string_view path = library->dlpi_name;
        if (path.substr(path.rfind('/') + 1, found.prefix.size()) == found.prefix)
          found.paths.emplace_back(path);
        return 0;
      },
      &search);
  return search.paths;
}

}  // namespace rocnb
