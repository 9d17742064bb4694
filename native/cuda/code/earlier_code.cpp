#include "cuda/code/earlier_code.h"

#include <elf.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <tuple>

#include "collector/clock.h"
#include "cuda/libraries.h"
#include "host/memory.h"

namespace rocnb::cuda {
namespace {

constexpr int64_t kPatienceNs = 3'000'000'000;
constexpr size_t kPieceBytes = 256 << 10, kLargestCubin = 256 << 20;

struct Region {
  bool is_heap;
  uintptr_t start, end;
};

// What malloc gives out: the heap first, and then the smallest, since tensors are large.
std::vector<Region> allocated_regions() {
  std::vector<Region> found;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uintptr_t start, end;
    int name = 0;
    if (std::sscanf(line.c_str(), "%lx-%lx rw-p %*x %*s 0 %n", &start, &end, &name) != 2 || !name)
      continue;
    const bool is_heap = line.substr(name) == "[heap]";
    if (is_heap || size_t(name) == line.size()) found.push_back({is_heap, start, end});
  }
  std::sort(found.begin(), found.end(), [](const Region& a, const Region& b) {
    return std::tuple(!a.is_heap, a.end - a.start) < std::tuple(!b.is_heap, b.end - b.start);
  });
  return found;
}

// Empty unless a whole one begins there. It ends with one of its two tables.
std::string cubin_at(uintptr_t address) {
  Elf64_Ehdr header;
  if (host::copy_if_mapped(address, &header, sizeof header) < sizeof header ||
      header.e_machine != EM_CUDA)
    return "";
  const size_t size = std::max(header.e_shoff + size_t{header.e_shnum} * header.e_shentsize,
                               header.e_phoff + size_t{header.e_phnum} * header.e_phentsize);
  std::string cubin(size < kLargestCubin ? size : 0, 0);
  cubin.resize(host::copy_if_mapped(address, cubin.data(), cubin.size()) == size ? size : 0);
  return cubin;
}

}  // namespace

std::vector<std::string> find_cubins(std::set<uint64_t> crcs) {
  std::vector<std::string> found;
  if (crcs.empty()) return found;
  const int64_t deadline = now_ns() + kPatienceNs;
  std::vector<uint64_t> words(kPieceBytes / 8);
  for (const Region& region : allocated_regions()) {
    for (uintptr_t piece = region.start; piece < region.end; piece += kPieceBytes) {
      if (crcs.empty() || int64_t(now_ns()) > deadline) return found;
      const size_t bytes =
          host::copy_if_mapped(piece, words.data(), std::min(kPieceBytes, region.end - piece));
      for (size_t word = 0; word < bytes / 8; ++word) {
        if (std::memcmp(&words[word], ELFMAG, SELFMAG) != 0) continue;
        std::string cubin = cubin_at(piece + 8 * word);
        CUpti_GetCubinCrcParams sum{sizeof sum, cubin.size(), cubin.data(), 0};
        if (!cubin.empty() && api().cuptiGetCubinCrc(&sum) == CUPTI_SUCCESS &&
            crcs.erase(sum.cubinCrc))
          found.push_back(std::move(cubin));
      }
    }
  }
  return found;
}

}  // namespace rocnb::cuda
