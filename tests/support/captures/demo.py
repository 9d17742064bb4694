"""The notebook that the browser tests run, and that the README's picture shows."""

LOAD = "import rocnb\n%load_ext rocnb"
KERNELS = """%%hip kernels
#include <hip/hip_runtime.h>

extern "C" __global__ void gather(const int* index, const float* table, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int row = index[i];
  float value = table[row];
  out[i] = value * 0.5f + 1.0f;
}

extern "C" __global__ void reduce(const float* in, float* out) {
  __shared__ float partial[256];
  partial[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

extern "C" __global__ void scale(float* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= 2.0f;
}"""
STEP = """index = rocnb.hip.empty(256, "int32")
table, out = rocnb.hip.empty(256), rocnb.hip.empty(256)

def step():
    with rocnb.region("lookup"):
        kernels.gather[600_000, 256](index, table, out)
    with rocnb.region("normalise"):
        kernels.reduce[150_000, 256](out, table)
        kernels.scale[100_000, 256](out)
        out.numpy()"""
LOOP = "for _ in range(6):\n    step()"
PROFILED = f"%%rocprof --block 21 -o p\n{LOOP}"
SET_UP = (LOAD, KERNELS, STEP)
