#include "rocm/counter_sets.h"

#include <mutex>
#include <sstream>

#include "collector/collector.h"

namespace rocnb::rocm {
namespace {

// Keeps the counters that we define apart from any that a later SDK has of the same name.
constexpr std::string_view kOwnPrefix = "rocnb_";

std::string name_of(Handle counter) {
  rocprofiler_counter_info_v0_t info{};
  sdk().query_counter_info(counter, ROCPROFILER_COUNTER_INFO_VERSION_0, &info);
  const std::string name = info.name ? info.name : "";
  return name.rfind(kOwnPrefix, 0) == 0 ? name.substr(kOwnPrefix.size()) : name;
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

std::vector<Handle> counter_configs(Handle agent, const Settings& settings) {
  // The SDK takes definitions only before it has read its own.
  static std::once_flag defined;
  std::call_once(defined, [yaml = settings.text("counter_definitions")] {
    sdk().load_counter_definition(yaml.c_str(), yaml.size(),
                                  ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION);
  });
  const auto known = counters_of(agent);
  std::vector<Handle> configs;
  std::string missing;
  for (const std::string& set : settings.list("counter_sets")) {
    std::vector<Handle> waiting;
    std::istringstream names(set);
    for (std::string name; names >> name;) {
      const auto found = known.find(name);
      if (found == known.end())
        missing += " " + name;
      else
        waiting.push_back(found->second);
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
  std::map<Handle, double> by_id;
  for (size_t i = 0; i < count; ++i) {
    Handle counter = 0;
    if (sdk().query_record_counter_id(records[i].id, &counter) == ROCPROFILER_STATUS_SUCCESS)
      by_id[counter] += records[i].counter_value;
  }
  std::map<std::string, double> by_name;
  for (const auto& [counter, sum] : by_id) by_name[name_of(counter)] += sum;
  return by_name;
}

}  // namespace rocnb::rocm
