// The program behind the capture in smooth/. See README.md.
#include <hip/hip_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>

#include <vector>

constexpr int kThreads = 256, kBlocks = 1024, kSize = kThreads * kBlocks;

__global__ void blur(const float* in, float* out) {
  __shared__ float tile[kThreads];
  const int at = blockIdx.x * kThreads + threadIdx.x;
  tile[threadIdx.x] = in[at];
  __syncthreads();
  out[at] = (tile[threadIdx.x] + tile[(threadIdx.x + 1) % kThreads]) / 2;
}

__global__ void scale(float* values, float factor) {
  values[blockIdx.x * kThreads + threadIdx.x] *= factor;
}

int main() {
  std::vector<float> host(kSize, 1);
  const size_t bytes = kSize * sizeof(float);
  float *in, *out;
  if (hipMalloc(&in, bytes) || hipMalloc(&out, bytes)) return 1;
  if (hipMemcpy(in, host.data(), bytes, hipMemcpyHostToDevice)) return 1;
  roctxMarkA("loaded");
  for (int step = 0; step < 5; ++step) {
    roctxRangePushA("step");
    blur<<<kBlocks, kThreads>>>(in, out);
    roctxRangePushA("normalise");
    scale<<<kBlocks, kThreads>>>(out, 0.5f);
    roctxRangePop();
    roctxRangePop();
    std::swap(in, out);
  }
  return hipMemcpy(host.data(), in, bytes, hipMemcpyDeviceToHost);
}
