#include "sim/hardware/device.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "sim/config.h"
#include "sim/hardware/truth.h"

namespace sim {

namespace {

constexpr uint64_t kLateNs = 200'000;  // between a kernel's end and its report
constexpr size_t kBufferSamples = 32768;
constexpr uint64_t kFullBufferPatienceNs = 1'000'000'000;

struct Running {
  std::shared_ptr<const Kernel> kernel;
  uint64_t id, dispatch_id, groups, next_tick_ns, end_ns, threads;
  uint32_t doorbell, slot;
};

struct Sampler {
  uint64_t interval_ns = 0;
  std::vector<Running> running;
};

struct Device {
  std::mutex mutex;
  std::condition_variable changed;
  std::multimap<uint64_t, std::function<void()>> agenda;
  std::vector<Sampler> samplers = std::vector<Sampler>(gpu_count());
  std::mt19937_64 random{number_setting("seed", 1)};
  uint64_t launches = 0;
};

void run_agenda(Device& device) {
  std::unique_lock lock(device.mutex);
  for (;;) {
    const uint64_t now = now_ns();
    if (device.agenda.empty()) {
      device.changed.wait(lock);
    } else if (device.agenda.begin()->first > now) {
      device.changed.wait_for(lock, std::chrono::nanoseconds(device.agenda.begin()->first - now));
    } else {
      const auto due = device.agenda.extract(device.agenda.begin());
      lock.unlock();
      due.mapped()();
      lock.lock();
    }
  }
}

Device& device() {
  static Device* const instance = [] {
    auto* created = new Device;
    std::thread(run_agenda, std::ref(*created)).detach();
    return created;
  }();
  return *instance;
}

// Needs the device's lock.
void schedule(uint64_t time_ns, std::function<void()> action) {
  auto& agenda = device().agenda;
  const auto added = agenda.emplace(time_ns, std::move(action));
  if (added == agenda.begin()) device().changed.notify_one();
}

// Needs the device's lock.
std::pair<uint64_t, uint64_t> occupy(Ring& ring, uint64_t duration_ns, Completion on_complete) {
  const uint64_t start = std::max(now_ns(), ring.busy_until.load()) + 1000;
  const uint64_t end = ring.busy_until = start + duration_ns;
  // Reports also come out of order.
  if (on_complete)
    schedule(end + kLateNs + device().random() % kLateNs, [=] { on_complete(start, end); });
  return {start, end};
}

bool has_fault(const char* fault, const Kernel& kernel) {
  const auto part_of_name = setting(fault);
  return part_of_name && kernel.name.find(*part_of_name) != std::string::npos;
}

}  // namespace

void run_later(uint64_t delay_ns, std::function<void()> action) {
  const std::lock_guard lock(device().mutex);
  schedule(now_ns() + delay_ns, std::move(action));
}

void run_launch(Ring& ring, uint32_t slot, Launch launch) {
  const std::lock_guard lock(device().mutex);
  uint64_t duration = 2000 + 10 * launch.group_count();
  duration += device().random() % (duration / 25);
  if (has_fault("hang", *launch.kernel)) duration = 3600'000'000'000;
  if (has_fault("lose_completion", *launch.kernel)) launch.on_complete = nullptr;
  const auto [start, end] = occupy(ring, duration, launch.on_complete);
  const uint64_t id = ++device().launches;
  log_dispatch(id, *launch.kernel, start, end);
  if (launch.on_start) launch.on_start(id);
  auto& sampler = device().samplers[ring.gpu];
  auto& running = sampler.running;
  const auto is_over = [now = now_ns()](const Running& other) { return other.end_ns < now; };
  if (!sampler.interval_ns && running.size() == running.capacity())
    running.erase(std::remove_if(running.begin(), running.end(), is_over), running.end());
  const auto [x, y, z] = launch.workgroup;
  running.push_back({launch.kernel, id, launch.dispatch_id, launch.group_count(), start, end,
                     uint64_t{x} * y * z, ring.doorbell, slot});
}

void run_copy(Ring& ring, size_t bytes, Completion on_complete) {
  const std::lock_guard lock(device().mutex);
  occupy(ring, 2000 + bytes / 50, std::move(on_complete));
}

void set_sampling(int gpu, uint64_t interval_ns) {
  const std::lock_guard lock(device().mutex);
  Sampler& sampler = device().samplers[gpu];
  sampler.interval_ns = interval_ns;
  log_sampling(gpu, interval_ns);
  for (Running& running : sampler.running)
    running.next_tick_ns = std::max(running.next_tick_ns, now_ns());
}

std::vector<Sample> take_samples(int gpu) {
  const std::lock_guard lock(device().mutex);
  Sampler& sampler = device().samplers[gpu];
  const uint64_t now = now_ns(), interval = sampler.interval_ns;
  const uint64_t per_tick = number_setting("samples_per_tick", kComputeUnits);
  std::vector<Sample> samples;
  if (!interval) return samples;
  std::uniform_real_distribution<double> position;
  for (Running& running : sampler.running) {
    // A workgroup smaller than a wave fills only some lanes.
    const uint64_t lanes = ~0ul >> (64 - std::min<uint64_t>(running.threads, wave_size()));
    const uint64_t groups_per_unit = (running.groups + kComputeUnits - 1) / kComputeUnits;
    const uint32_t waves =
        std::min<uint64_t>(groups_per_unit * ((running.threads + wave_size() - 1) / wave_size()),
                           simds_per_unit() * waves_per_simd());
    uint64_t& tick = running.next_tick_ns;
    for (tick = (tick + interval - 1) / interval * interval; tick < std::min(now, running.end_ns);
         tick += interval)
      for (uint64_t wave = 0; wave < std::min(running.groups, per_tick); ++wave) {
        const Outcome& outcome = running.kernel->draw(position(device().random));
        log_sample(running.id, outcome);
        if (samples.size() < kBufferSamples || now - tick < kFullBufferPatienceNs)
          samples.push_back({tick, running.dispatch_id, running.kernel->code_object_id,
                             running.kernel->load_base, running.doorbell, running.slot, lanes,
                             waves, outcome});
      }
  }
  auto& running = sampler.running;
  const auto is_over = [](const Running& kernel) { return kernel.next_tick_ns >= kernel.end_ns; };
  running.erase(std::remove_if(running.begin(), running.end(), is_over), running.end());
  return samples;
}

}  // namespace sim
