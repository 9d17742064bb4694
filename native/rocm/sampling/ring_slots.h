// Which launch a raw sample belongs to. The GPU gives only its queue and its slot in that ring.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "rocm/rocr.h"
#include "rocm/sampling/decode.h"

namespace rocnb::rocm {

class RingSlots {
 public:
  // Turning it on or off forgets every launch.
  void follow(bool follow);
  bool is_following() const { return following_; }

  // The packet that goes before a launch, so that ROCr tells us the launch's slot.
  Packet marker(uint64_t doorbell, uint64_t& ticket);
  void name(uint64_t ticket, int16_t gpu, int64_t dispatch_id);
  void complete(int64_t dispatch_id, int64_t start_ns, int64_t end_ns);

  // The dispatch id, or kUnknown. Empty if that depends on launches which have not ended, unless
  // this is the `last` chance to say.
  std::optional<int64_t> find(int16_t gpu, const RawSample& sample, bool last);

 private:
  struct Launch {
    int64_t dispatch_id;
    uint64_t index;  // counts on as the ring wraps
    int64_t written_ns, start_ns, end_ns;
  };

  struct Ring {
    uint64_t size;
    std::deque<Launch> launches;

    const Launch* launch_at(uint64_t index) const;
  };

  static void on_marker(const Packet* marker, hsa_queue_t* ring, uint64_t index);

  std::atomic<bool> following_{false};
  std::atomic<uint64_t> tickets_{0};
  std::mutex mutex_;
  std::unordered_map<uint64_t, std::pair<int16_t, int64_t>> named_;  // by ticket
  std::map<std::pair<int16_t, uint32_t>, Ring> rings_;               // by GPU and doorbell
  std::unordered_map<int64_t, Launch*> running_;
};

RingSlots& ring_slots();

}  // namespace rocnb::rocm
