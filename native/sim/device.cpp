#include "sim/device.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "sim/config.h"
#include "sim/truth.h"

namespace sim {

struct Queue {
  int gpu;
  uint64_t id;
  PacketHandler handler = nullptr;
  void* handler_data = nullptr;
  mutable std::atomic<uint64_t> write_index{0};
  std::atomic<uint64_t> busy_until{0}, unhandled{0};
  std::mutex submitting;
};

namespace {

constexpr uint64_t kLateNs = 200'000;  // between a kernel's end and its report
constexpr size_t kBufferSamples = 32768;
constexpr uint64_t kFullBufferPatienceNs = 1'000'000'000;

struct Running {
  std::shared_ptr<const Kernel> kernel;
  uint64_t id, dispatch_id, groups, next_tick_ns, end_ns;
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
std::pair<uint64_t, uint64_t> occupy(Queue& queue, uint64_t duration_ns, Completion on_complete) {
  const uint64_t start = std::max(now_ns(), queue.busy_until.load()) + 1000;
  const uint64_t end = queue.busy_until = start + duration_ns;
  // Reports also come out of order.
  if (on_complete)
    schedule(end + kLateNs + device().random() % kLateNs, [=] { on_complete(start, end); });
  return {start, end};
}

bool has_fault(const char* fault, const Kernel& kernel) {
  const auto part_of_name = setting(fault);
  return part_of_name && kernel.name.find(*part_of_name) != std::string::npos;
}

hsa_kernel_dispatch_packet_t describe(const Launch& launch) {
  const auto [x, y, z] = launch.workgroup;
  return {HSA_PACKET_TYPE_KERNEL_DISPATCH,
          3,
          uint16_t(x),
          uint16_t(y),
          uint16_t(z),
          0,
          x * launch.groups.x,
          y * launch.groups.y,
          z * launch.groups.z,
          0,
          0,
          launch.kernel->id};
}

thread_local int writes;

void run_packets(const void* packets, uint64_t count) {
  ++writes;
  for (uint64_t i = 0; i < count; ++i) {
    const Packet& packet = static_cast<const Packet*>(packets)[i];
    const std::unique_ptr<Launch> launch(packet.launch);
    const std::lock_guard lock(device().mutex);
    uint64_t duration = 2000 + 10 * launch->group_count();
    duration += device().random() % (duration / 25);
    if (has_fault("hang", *launch->kernel)) duration = 3600'000'000'000;
    if (has_fault("lose_completion", *launch->kernel)) launch->on_complete = nullptr;
    const auto [start, end] = occupy(*packet.queue, duration, launch->on_complete);
    const uint64_t id = ++device().launches;
    log_dispatch(id, *launch->kernel, start, end);
    if (launch->on_start) launch->on_start(id);
    auto& sampler = device().samplers[packet.queue->gpu];
    auto& running = sampler.running;
    const auto is_over = [now = now_ns()](const Running& other) { return other.end_ns < now; };
    if (!sampler.interval_ns && running.size() == running.capacity())
      running.erase(std::remove_if(running.begin(), running.end(), is_over), running.end());
    running.push_back({launch->kernel, id, launch->dispatch_id, launch->group_count(), start, end});
  }
}

uint64_t reserve_slots(const void* queue, uint64_t count) {
  return static_cast<const Queue*>(queue)->write_index.fetch_add(count);
}

int32_t run_asynchronously(void (*task)(void*), void* data) {
  const std::lock_guard lock(device().mutex);
  schedule(now_ns(), [=] { task(data); });
  return 0;
}

int32_t register_interceptor(void* queue, PacketHandler handler, void* data) {
  static_cast<Queue*>(queue)->handler = handler;
  static_cast<Queue*>(queue)->handler_data = data;
  return 0;
}

}  // namespace

HsaApiTable& hsa_table() {
  static CoreApiTable core{{HSA_CORE_API_TABLE_MAJOR_VERSION, sizeof core, 0, 0},
                           {},
                           reserve_slots,
                           reserve_slots,
                           reserve_slots,
                           reserve_slots};
  static AmdExtTable extension{{HSA_AMD_EXT_API_TABLE_MAJOR_VERSION, sizeof extension, 0, 0},
                               {},
                               run_asynchronously,
                               {},
                               register_interceptor};
  static HsaApiTable table{
      {uint32_t(number_setting("hsa_table", HSA_API_TABLE_MAJOR_VERSION)), sizeof table, 0, 0},
      &core,
      &extension};
  return table;
}

Queue* create_queue(int gpu) {
  static std::atomic<uint64_t> created;
  auto* queue = new Queue;
  queue->gpu = gpu;
  queue->id = ++created;
  return queue;
}

uint64_t queue_id(const Queue& queue) { return queue.id; }

void submit(Queue& queue, const std::vector<Launch>& launches) {
  const std::lock_guard one_at_a_time(queue.submitting);
  std::vector<Packet> packets;
  for (const Launch& launch : launches)
    packets.push_back({describe(launch), &queue, new Launch(launch), 0});
  const uint64_t slot =
      hsa_table().core_->hsa_queue_add_write_index_screlease_fn(&queue, packets.size());
  ++queue.unhandled;
  const auto handle = [&queue, packets, slot] {
    writes = 0;
    if (queue.handler)
      queue.handler(packets.data(), packets.size(), slot, queue.handler_data, run_packets);
    else
      run_packets(packets.data(), packets.size());
    if (writes > 1) std::abort();  // on a real queue, they could have changed places
    --queue.unhandled;
  };
  if (!setting("full_queues")) return handle();
  const std::lock_guard lock(device().mutex);
  schedule(now_ns() + 10 * kLateNs, handle);
}

void submit_copy(Queue& queue, size_t bytes, Completion on_complete) {
  const std::lock_guard lock(device().mutex);
  occupy(queue, 2000 + bytes / 50, std::move(on_complete));
}

void wait_until_idle(Queue& queue) {
  while (queue.unhandled || now_ns() < queue.busy_until)
    std::this_thread::sleep_for(std::chrono::microseconds(50));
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
    uint64_t& tick = running.next_tick_ns;
    for (tick = (tick + interval - 1) / interval * interval; tick < std::min(now, running.end_ns);
         tick += interval)
      for (uint64_t wave = 0; wave < std::min(running.groups, per_tick); ++wave) {
        const Outcome& outcome = running.kernel->draw(position(device().random));
        log_sample(running.id, outcome);
        if (samples.size() < kBufferSamples || now - tick < kFullBufferPatienceNs)
          samples.push_back({tick, running.dispatch_id, running.kernel->code_object_id, outcome});
      }
  }
  auto& running = sampler.running;
  const auto is_over = [](const Running& kernel) { return kernel.next_tick_ns >= kernel.end_ns; };
  running.erase(std::remove_if(running.begin(), running.end(), is_over), running.end());
  return samples;
}

}  // namespace sim
