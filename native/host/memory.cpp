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

// A copy is a system call, which costs far more than a search of those that were made.
const char* Memory::page_at(uintptr_t address) {
  const auto first = pages_->addresses.begin(), last = first + std::min(copied_, kPages);
  size_t place = std::find(first, last, address) - first;
  if (first + place == last) {
    place = copied_++ % kPages;
    pages_->addresses[place] = address;
    pages_->mapped[place] = copy_if_mapped(address, pages_->bytes[place], kPageBytes) == kPageBytes;
  }
  return pages_->mapped[place] ? pages_->bytes[place] : nullptr;
}

std::string_view Memory::guarded_view(uintptr_t address, size_t bytes) {
  joined_.clear();
  while (joined_.size() < bytes) {
    const uintptr_t next = address + joined_.size();
    const size_t within = next % kPageBytes;
    const char* page = page_at(next - within);
    if (!page) return {};
    if (joined_.empty() && within + bytes <= kPageBytes) return {page + within, bytes};
    joined_.append(page + within, std::min(kPageBytes - within, bytes - joined_.size()));
  }
  return joined_;
}

}  // namespace rocnb::host
