// Kernels in pairs: one has the fault, on the line marked with its name, and one does not.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

using Four = __attribute__((ext_vector_type(4))) float;

KERNEL narrow_copy(const short* in, short* out) {
  short value = in[GLOBAL_INDEX];  // narrow_copy
  out[GLOBAL_INDEX] = value;
}

KERNEL wide_copy(const Four* in, Four* out) {
  Four value = in[GLOBAL_INDEX];  // wide_copy
  out[GLOBAL_INDEX] = value;
}

KERNEL arithmetic(float* out) {
  float value = threadIdx.x;
#pragma unroll
  for (int step = 0; step < 400; ++step) value = value * value + 0.25f;
  out[threadIdx.x] = value;
}

KERNEL gather(const unsigned* index, const Four* in, Four* out) {
  unsigned at = index[GLOBAL_INDEX];
  Four value = in[at];  // gather
  out[GLOBAL_INDEX] = value;
}

struct Node {
  const __attribute__((address_space(1))) Node* next;
};

KERNEL chase(const Node* nodes, const void** out, int steps) {
  const Node* at = nodes + threadIdx.x;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) at = (const Node*)at->next;  // chase
  out[threadIdx.x] = at;
}

KERNEL through_lds(float* out) {
  __shared__ float tile[256];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();                        // barrier
  float value = tile[255 - threadIdx.x];  // read_back
  out[threadIdx.x] = value;
}

KERNEL conflicting(float* out) {
  __shared__ float tile[256];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  float value = tile[threadIdx.x * 32 % 256];  // conflicts
  out[threadIdx.x] = value;
}

template <int kValues>
__device__ void hold(const float* in, float* out) {
  float values[kValues];
#pragma unroll
  for (int at = 0; at < kValues; ++at) values[at] = in[at * 256 + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int at = 0; at < kValues; ++at) out[at * 256 + threadIdx.x] = values[kValues - 1 - at];
}

KERNEL __launch_bounds__(1024) spilling(const float* in, float* out) { hold<160>(in, out); }
KERNEL __launch_bounds__(256) many_registers(const float* in, float* out) { hold<200>(in, out); }
KERNEL __launch_bounds__(256) few_registers(const float* in, float* out) { hold<8>(in, out); }
