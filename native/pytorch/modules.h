// The nn.Module that a thread is in, read from its Python frames. No hook is put on any model.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "host/python/reader.h"

namespace rocnb::pytorch {

// One for each thread. Modules are numbered anew in each session.
class ModuleFinder {
 public:
  // The innermost, or kUnknown. It takes the GIL to name a module that is new, and so must not
  // be called under the collector's lock.
  int32_t find(uint64_t profile);
  // The innermost that has been named. Needs the collector's lock.
  int32_t find_known(uint64_t profile);

  struct Known {
    uintptr_t object = 0;
    uintptr_t reference = 0;  // a weak one, which tells when the address is another object's
    int32_t id;
  };

 private:
  template <typename Visit>
  void for_each_candidate(Visit visit);
  void name_new_modules();

  std::unique_ptr<host::PythonReader> reader_;
  uint64_t profile_ = 0;
  std::array<Known, 1021> recent_;
  bool naming_ = false;
};

}  // namespace rocnb::pytorch
