// CUPTI, from when it is attached for one session until it is detached.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/gpus.h"
#include "cuda/roles.h"
#include "cuda/sampling.h"
#include "cuda/work.h"

namespace rocnb::cuda {

class Tracing {
 public:
  // Throws a sentence for the user if another profiler holds CUPTI. It is never freed:
  // another thread may still be in a callback when it is detached.
  explicit Tracing(const Settings& settings);
  // Throws a sentence for the user; `detach` is still due.
  void begin(void (*on_new_context)());
  // Takes in the contexts that exist already. Not while the driver is starting.
  void catch_up();

  // Until the session's calls have returned and the GPU has done their work.
  void await_work();
  size_t awaited();
  // Gives the session the records that are ready. Unless `forced`, some may stay behind.
  void flush(bool forced);
  // Gives the session all that CUPTI has, whether it is finished or not.
  void deliver(bool gpu_is_idle);
  // Waits for the GPU. Only `finalise` takes CUPTI's own cost out of every launch.
  void detach(bool finalise);
  // Attaches for no session, to learn whether it can. Throws as the constructor does.
  static void come_and_go();

 private:
  using Buffer = std::unique_ptr<uint8_t, void (*)(void*)>;

  static void on_callback(void*, uint32_t domain, uint32_t id, const void* data);
  static void on_buffer(CudaContext context, uint32_t stream, uint8_t* buffer, size_t,
                        size_t bytes);
  void decode_buffers();
  void enable_callbacks();
  void on_enter(Role role, const CUpti_CallbackData& call);
  void on_exit(Role role, const CUpti_CallbackData& call);
  void keep_arguments(int64_t id, const CUpti_CallbackData& call);
  void on_resource(uint32_t id, const CUpti_ResourceData& resource);
  void ask_for_modules(bool wanted);
  void read_modules();
  void find_earlier_modules();
  void describe_gpus();
  void meet(CudaContext context);
  bool finalise_inside_calls();
  void join_finalising();

  const uint64_t number_;
  const bool keeps_calls_, keeps_kernels_, keeps_copies_;
  void* subscriber_ = nullptr;
  void (*on_new_context_)() = nullptr;
  std::vector<uint32_t> activity_kinds_;
  std::unique_ptr<Sampling> sampling_;
  std::atomic<int> open_calls_ = 0, open_captures_ = 0, finalisers_ = 0;
  std::atomic<bool> finalising_ = false, finalised_ = false;
  std::atomic<bool> gpus_described_ = false, delivered_ = false, asks_for_modules_ = true;
  std::mutex asking_mutex_;
  std::mutex buffers_mutex_;  // taken before the collector's lock
  std::vector<std::pair<Buffer, size_t>> buffers_;
  // These two are under the collector's lock.
  Contexts contexts_;
  Work work_;
};

}  // namespace rocnb::cuda
