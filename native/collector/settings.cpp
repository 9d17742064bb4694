#include "collector/settings.h"

#include <charconv>
#include <stdexcept>

namespace rocnb {
namespace {

bool read(const std::string& text, std::string& value) {
  value = text;
  return true;
}

bool read(const std::string& text, uint64_t& value) {
  const char* const end = text.data() + text.size();
  const auto [next, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && next == end;
}

bool read(const std::string& text, bool& value) {
  value = text == "1";
  return value || text == "0";
}

bool read(const std::string& text, Domains& domains) {
  const std::map<std::string, bool*> by_name{
      {"hip_runtime_api", &domains.hip_runtime_api},
      {"marker_api", &domains.marker_api},
      {"marker_core_range_api", &domains.marker_core_range_api},
      {"kernel_dispatch", &domains.kernel_dispatch},
      {"memory_copy", &domains.memory_copy}};
  const auto found = by_name.find(text);
  return found != by_name.end() && (*found->second = true);
}

template <typename Item>
bool read(const std::string& text, std::vector<Item>& values) {
  return read(text, values.emplace_back());
}

bool read(const std::string& name, const std::string& text, Settings& settings) {
#define ROCNB_READ_SETTING(Type, field) \
  if (name == #field) return read(text, settings.field);
  ROCNB_SETTINGS(ROCNB_READ_SETTING)
#undef ROCNB_READ_SETTING
  return false;
}

}  // namespace

Settings Settings::parse(const Text& text) {
  Settings settings;
  for (const auto& [name, values] : text)
    for (const std::string& value : values)
      if (!read(name, value, settings))
        throw std::invalid_argument("The collector does not understand its setting " + name + ".");
  return settings;
}

}  // namespace rocnb
