// Launches from C++, so that Python's cost does not hide the profiler's.
#include <chrono>

extern "C" {
int hipModuleLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, void*, void**, void**);
int hipDeviceSynchronize();

// The host's microseconds for each launch, or -1.
double launch_loop(void* function, void* memory, unsigned groups, int launches) {
  void* arguments[] = {&memory};
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i)
    if (hipModuleLaunchKernel(function, groups, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr))
      return -1;
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return hipDeviceSynchronize() ? -1 : time.count() / launches;
}
}
