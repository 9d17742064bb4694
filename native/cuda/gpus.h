// NVIDIA's GPUs and this process's contexts on them.
#pragma once

#include <set>
#include <vector>

#include "collector/catalog.h"
#include "collector/thread.h"
#include "cuda/libraries.h"

namespace rocnb::cuda {

using Contexts = std::set<CudaContext>;

// Starts the driver, but creates no context. Throws a sentence for the user.
std::vector<Gpu> query_gpus();
// Those that exist already, which is where the runtime API and every framework work.
Contexts primary_contexts();
// Waits for all their work. It may never return.
void synchronise(const Contexts& contexts);
// Whether some thread is still waiting in `synchronise`.
bool synchronising();

// Makes a context the calling thread's for a while, unseen by the profile.
class Current {
 public:
  explicit Current(CudaContext context);
  ~Current();
  Current(const Current&) = delete;
  explicit operator bool() const { return pushed_; }

 private:
  OwnWork unseen_;
  bool pushed_;
};

}  // namespace rocnb::cuda
