#include "rocm/tracing/arguments.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "collector/session/arguments.h"

namespace rocnb::rocm {

// They may lie in a GPU's memory, which the host need not have mapped. A write to a pipe then fails
// where a plain read would crash, and unlike process_vm_readv it does reach a device's memory.
std::string read_arguments(const abi::hsa_kernel_dispatch_packet_t& packet, size_t bytes) {
  int ends[2];
  if (!packet.kernarg_address || !bytes || pipe2(ends, O_CLOEXEC | O_NONBLOCK)) return {};
  std::string copy(std::min(bytes, kMostArgumentBytes), '\0');
  const ssize_t size = copy.size();
  const bool whole = write(ends[1], packet.kernarg_address, size) == size &&
                     ::read(ends[0], &copy[0], size) == size;
  close(ends[0]);
  close(ends[1]);
  return whole ? copy : "";
}

}  // namespace rocnb::rocm
