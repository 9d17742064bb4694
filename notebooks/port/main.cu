// The original program: fifty steps, and one look at the result.
#include <nvtx3/nvToolsExt.h>

#include <vector>

#include "kernels.cu"

int main() {
  const int count = 1 << 22;
  std::vector<int> order(count);
  for (long i = 0; i < count; ++i) order[i] = i * 1000003 % count;
  std::vector<float> values(count, 1);
  float *table, *out;
  int* index;
  cudaMalloc(&table, 4 * count);
  cudaMalloc(&out, 4 * count);
  cudaMalloc(&index, 4 * count);
  cudaMemcpy(table, values.data(), 4 * count, cudaMemcpyHostToDevice);
  cudaMemcpy(index, order.data(), 4 * count, cudaMemcpyHostToDevice);

  const auto step = [&] {
    gather<<<count / 256, 256>>>(out, table, index);
    scale_rows<<<count / 256, 32>>>(out, 0.5f);
    smooth<<<100, 256>>>(out, 16);
  };
  step();  // loads the kernels
  cudaDeviceSynchronize();

  nvtxRangePushA("steps");
  for (int i = 0; i < 50; ++i) step();
  cudaMemcpy(values.data(), out, 4 * count, cudaMemcpyDeviceToHost);
  nvtxRangePop();
  return cudaGetLastError() != cudaSuccess || values[0] != 0.5f;
}
