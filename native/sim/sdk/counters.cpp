// The SDK's counting service. Only SQ_WAVES has a meaningful value.
#include <dlfcn.h>

#include <atomic>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>
#include <numeric>

#include "sim/config.h"
#include "sim/hardware/truth.h"
#include "sim/sdk/sdk.h"

namespace sim {
namespace {

constexpr uint64_t kInstances = 2;

ChooseCounters choose;
ReceiveCounters receive;
void *choose_data, *receive_data;
std::atomic<bool> counting;
std::mutex configs_mutex;
auto& configs = *new std::deque<std::vector<Handle>>;

// Like the SDK, it reads its counters from a file that is installed with it.
const std::vector<std::string>& names() {
  static const auto* const all = [] {
    Dl_info self;
    dladdr(&counting, &self);
    std::ifstream file(std::filesystem::path(self.dli_fname).replace_filename("sim_counters.txt"));
    return new std::vector<std::string>(std::istream_iterator<std::string>(file), {});
  }();
  return *all;
}

double value_of(const std::string& name, const Launch& launch) {
  const auto [x, y, z] = launch.workgroup;
  const uint64_t waves =
      launch.group_count() * ((uint64_t{x} * y * z + wave_size() - 1) / wave_size());
  if (name == "SQ_WAVES") return waves;
  if (name.rfind("GRBM", 0) == 0) return 8 * (2000 + 10 * launch.group_count()) * kClockMhz / 1000;
  // Whole counts stay above their parts, so that shares stay below one.
  for (const char* whole : {"IDX_ACTIVE", "TOTAL_", "RDREQ_sum", "WRREQ_sum", "WAVE_CYCLES"})
    if (name.find(whole) != std::string::npos) return waves * 96;
  return waves * (1 + std::accumulate(name.begin(), name.end(), 0u) % 16);
}

}  // namespace

void set_counting_running(bool run) { counting = run; }

void count_launch(Launch& launch, const rocprofiler_kernel_dispatch_info_t& info) {
  if (!counting) return;
  const rocprofiler_dispatch_counting_service_data_t data{sizeof data, {}, 0, 0, info};
  Handle config = 0;
  uint64_t user_data = 0;
  choose(data, &config, &user_data, choose_data);
  if (!config) return;
  std::vector<rocprofiler_counter_record_t> records;
  const std::lock_guard lock(configs_mutex);
  for (const Handle counter : configs[config - 1])
    for (uint64_t instance = 0; instance < kInstances; ++instance)
      records.push_back({counter * kInstances + instance,
                         value_of(names()[counter], launch) / kInstances, info.dispatch_id, 0,
                         info.agent_id});
  launch.on_start = [records](uint64_t log_id) {
    for (size_t i = 0; i < records.size(); i += kInstances)
      log_counter(log_id, names()[records[i].id / kInstances],
                  records[i].counter_value * kInstances);
  };
  launch.on_complete = [=, report = launch.on_complete](uint64_t start, uint64_t end) mutable {
    report(start, end);
    receive(data, records.data(), records.size(), user_data, receive_data);
  };
}

SIM_EXPORT Status rocprofiler_configure_callback_dispatch_counting_service(Handle handle,
                                                                           ChooseCounters chooser,
                                                                           void* chooser_data,
                                                                           ReceiveCounters receiver,
                                                                           void* receiver_data) {
  if (!is_configuring()) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
  Context* context = find_context(handle);
  if (!context || context->samples) return ROCPROFILER_STATUS_ERROR;
  context->counts = true;
  log_event("counter_service");
  choose = chooser, choose_data = chooser_data;
  receive = receiver, receive_data = receiver_data;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_iterate_agent_supported_counters(Handle agent,
                                                               CountersCallback callback,
                                                               void* data) {
  std::vector<Handle> counters;
  for (Handle counter = 0; counter < names().size(); ++counter)
    if (names()[counter] != setting("no_counter")) counters.push_back(counter);
  return callback(agent, counters.data(), counters.size(), data);
}

SIM_EXPORT Status rocprofiler_load_counter_definition(const char*, size_t, int32_t) {
  return ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
}

SIM_EXPORT Status rocprofiler_query_counter_info(Handle counter, int32_t, void* info) {
  if (counter >= names().size()) return ROCPROFILER_STATUS_ERROR;
  *static_cast<rocprofiler_counter_info_v0_t*>(info) = {
      counter, names()[counter].c_str(), "", "", "", 0};
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_query_record_counter_id(uint64_t record, Handle* counter) {
  *counter = record / kInstances;
  return ROCPROFILER_STATUS_SUCCESS;
}

SIM_EXPORT Status rocprofiler_create_counter_config(Handle, Handle* counters, size_t count,
                                                    Handle* config) {
  if (count > number_setting("counters_at_once", count))
    return ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT;
  const std::lock_guard lock(configs_mutex);
  configs.emplace_back(counters, counters + count);
  *config = configs.size();
  return ROCPROFILER_STATUS_SUCCESS;
}

}  // namespace sim
