#include "host/python/installed.h"

#include <dirent.h>
#include <strings.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace rocnb::host {
namespace {

// A launch may be waiting, and a folder with more in it than this holds data, not packages.
constexpr int kMostEntries = 10'000;

std::vector<std::string> distributions_in(const std::string& folder) {
  constexpr std::string_view kSuffix = ".dist-info";
  std::vector<std::string> found;
  DIR* listing = opendir(folder.c_str());
  if (!listing) return found;
  for (int count = 0; count < kMostEntries; ++count) {
    const dirent* entry = readdir(listing);
    if (!entry) break;
    const std::string_view name = entry->d_name;
    if (name.size() > kSuffix.size() && name.substr(name.size() - kSuffix.size()) == kSuffix)
      found.emplace_back(name);
  }
  closedir(listing);
  return found;
}

bool is_recorded(const std::string& folder, const std::string& name) {
  if (name == "..") return false;  // a RECORD lists its scripts as ../../bin/NAME
  std::vector<std::string> distributions = distributions_in(folder);
  // Most packages are named like their distribution, and then no other RECORD is read.
  std::partition(distributions.begin(), distributions.end(), [&](const std::string& one) {
    return !strncasecmp(one.c_str(), name.c_str(), name.size());
  });
  for (const std::string& distribution : distributions) {
    std::ifstream record(folder + distribution + "/RECORD");
    for (std::string row; std::getline(record, row);)
      if (!row.compare(0, row.find_first_of("/,"), name)) return true;
  }
  return false;
}

}  // namespace

std::string_view installed_package(std::string_view file) {
  // For each thread, so that a fork never finds it locked.
  static thread_local std::unordered_map<std::string, bool> known;
  if (file.empty() || file.front() != '/') return {};
  for (size_t slash = 0; slash != file.npos;) {
    const size_t next = file.find('/', slash + 1);
    const std::string path(file.substr(0, next));
    const auto [entry, is_new] = known.try_emplace(path);
    if (is_new && path.size() > slash + 1)
      entry->second = is_recorded(path.substr(0, slash + 1), path.substr(slash + 1));
    if (entry->second) return file.substr(0, next);
    slash = next;
  }
  return {};
}

}  // namespace rocnb::host
