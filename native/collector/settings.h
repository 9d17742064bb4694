// A session's settings, as they come from Python: named lists of text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace rocnb {

struct Settings {
  std::map<std::string, std::vector<std::string>> values;

  std::vector<std::string> list(const std::string& key) const {
    const auto found = values.find(key);
    return found == values.end() ? std::vector<std::string>{} : found->second;
  }

  bool contains(const std::string& key, const std::string& value) const {
    const auto items = list(key);
    return std::find(items.begin(), items.end(), value) != items.end();
  }

  std::string text(const std::string& key) const {
    const auto items = list(key);
    return items.empty() ? "" : items.front();
  }

  // Zero where absent.
  uint64_t number(const std::string& key) const {
    return std::strtoull(text(key).c_str(), nullptr, 10);
  }
};

}  // namespace rocnb
