#include "host/memory.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "collector/thread.h"

namespace rocnb::host {

size_t copy_if_mapped(uintptr_t address, void* destination, size_t bytes) {
  const iovec local{destination, bytes}, remote{reinterpret_cast<void*>(address), bytes};
  // By thread, since a process whose first thread has exited cannot be read by its own id.
  return std::max(0L, syscall(SYS_process_vm_readv, thread_id(), &local, 1, &remote, 1, 0));
}

Memory::Memory(Access access) : pages_(access == kGuarded ? new Pages : nullptr) {}

std::string_view Memory::guarded_view(uintptr_t address, size_t bytes) {
  joined_.clear();
  while (joined_.size() < bytes) {
    const uintptr_t next = address + joined_.size();
    const size_t within = next % kPageBytes;
    Page& page = (*pages_)[next / kPageBytes % pages_->size()];
    if (page.address != next - within || page.generation != generation_) {
      page.address = next - within;
      page.generation = generation_;
      page.mapped = copy_if_mapped(page.address, page.bytes, kPageBytes) == kPageBytes;
    }
    if (!page.mapped) return {};
    if (joined_.empty() && within + bytes <= kPageBytes) return {page.bytes + within, bytes};
    joined_.append(page.bytes + within, std::min(kPageBytes - within, bytes - joined_.size()));
  }
  return joined_;
}

}  // namespace rocnb::host
