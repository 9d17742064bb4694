#include "rocm/counting/counter_sets.h"

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <sstream>

#include "collector/collector.h"

namespace rocnb::rocm {
namespace {

// A name that ends in [] asks for each instance's value, as NAME[0], NAME[1]..., beside their sum.
constexpr std::string_view kEachInstance = "[]";
std::mutex apart_mutex;
auto& kept_apart = *new std::set<Handle>;

void keep_apart(Handle counter, bool wanted) {
  const std::lock_guard lock(apart_mutex);
  if (wanted)
    kept_apart.insert(counter);
  else
    kept_apart.erase(counter);
}

bool is_kept_apart(Handle counter) {
  const std::lock_guard lock(apart_mutex);
  return kept_apart.count(counter);
}

// Without its file, as in some wheels, the SDK would end the process.
bool has_own_definitions() {
  namespace fs = std::filesystem;
  const char* chosen = std::getenv("ROCPROFILER_METRICS_PATH");
  const fs::path folder =
      chosen ? chosen : fs::path(sdk().path).parent_path().parent_path() / "share/rocprofiler-sdk";
  std::error_code ignored;
  return fs::exists(folder / "counter_defs.yaml", ignored) ||
         fs::exists(folder / "config.yaml", ignored);
}

std::string name_of(Handle counter) {
  rocprofiler_counter_info_v0_t info{};
  sdk().query_counter_info(counter, ROCPROFILER_COUNTER_INFO_VERSION_0, &info);
  return info.name ? info.name : "";
}

std::map<std::string, Handle> counters_of(Handle agent) {
  std::map<std::string, Handle> found;
  const auto add = [](Handle, Handle* counters, size_t count, void* data) -> Status {
    for (size_t i = 0; i < count; ++i)
      static_cast<decltype(found)*>(data)->emplace(name_of(counters[i]), counters[i]);
    return ROCPROFILER_STATUS_SUCCESS;
  };
  check(sdk().iterate_agent_supported_counters(agent, add, &found), "list this GPU's counters");
  return found;
}

// Zero if the hardware cannot read these together. Kept, so that cells do not pile them up.
Handle config_of(Handle agent, std::vector<Handle> counters) {
  static auto& made = *new std::map<std::pair<Handle, std::vector<Handle>>, Handle>;
  const auto [entry, added] = made.try_emplace({agent, counters}, 0);
  if (added) sdk().create_counter_config(agent, counters.data(), counters.size(), &entry->second);
  return entry->second;
}

}  // namespace

bool define_counters(const Settings& wanted) {
  const std::string yaml = wanted.counter_definitions;
  if (yaml.empty() || !sdk().has_counters) return false;
  if (!wanted.sdk_needs_no_files && !has_own_definitions()) return false;
  sdk().load_counter_definition(yaml.c_str(), yaml.size(),
                                ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION);
  return true;
}

std::vector<Handle> counter_configs(Handle agent, const std::vector<std::string>& sets) {
  const auto known = counters_of(agent);
  std::vector<Handle> configs;
  std::string missing;
  for (const std::string& set : sets) {
    std::vector<Handle> waiting;
    std::istringstream names(set);
    for (std::string name; names >> name;) {
      const size_t brackets = name.find(kEachInstance);
      const auto found = known.find(name.substr(0, brackets));
      if (found == known.end()) {
        missing += " " + name;
        continue;
      }
      waiting.push_back(found->second);
      keep_apart(found->second, brackets != std::string::npos);
    }
    while (!waiting.empty()) {
      std::vector<Handle> fitting;
      if (config_of(agent, waiting)) fitting.swap(waiting);
      for (const Handle counter : std::exchange(waiting, {})) {
        fitting.push_back(counter);
        if (config_of(agent, fitting)) continue;
        fitting.pop_back();
        if (fitting.empty())
          missing += " " + name_of(counter);
        else
          waiting.push_back(counter);
      }
      if (!fitting.empty()) configs.push_back(config_of(agent, fitting));
    }
  }
  if (!missing.empty()) collector::note("This GPU or this ROCm cannot count:" + missing + ".");
  return configs;
}

std::map<std::string, double> sum_by_counter(const rocprofiler_counter_record_t* records,
                                             size_t count) {
  std::map<Handle, std::vector<double>> by_id;
  for (size_t i = 0; i < count; ++i) {
    Handle counter = 0;
    if (sdk().query_record_counter_id(records[i].id, &counter) == ROCPROFILER_STATUS_SUCCESS)
      by_id[counter].push_back(records[i].counter_value);
  }
  std::map<std::string, double> by_name;
  for (const auto& [counter, values] : by_id) {
    const std::string name = name_of(counter);
    const bool apart = is_kept_apart(counter);
    for (size_t i = 0; i < values.size(); ++i) {
      by_name[name] += values[i];
      if (apart) by_name[name + "[" + std::to_string(i) + "]"] = values[i];
    }
  }
  return by_name;
}

}  // namespace rocnb::rocm
