// In each kernel, the waits on the line marked WAIT are for the lines marked CAUSE, and no others.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
// Keeps the scheduler from moving instructions across.
#define IN_ORDER __builtin_amdgcn_sched_barrier(0)
// Has the arguments loaded first, so that only the marked accesses are left to wait for.
template <class T>
__device__ void use(T argument) { asm volatile("" ::"s"(argument)); }
#define READY(...) [](auto... argument) { (use(argument), ...); }(__VA_ARGS__); IN_ORDER

KERNEL one_load(const float* in, float* out) {
  READY(in, out);
  float value = in[threadIdx.x];  // CAUSE
  float scaled = value * 3.0f;    // WAIT
  out[threadIdx.x] = scaled;
}

KERNEL pointer_chase(const unsigned* next, unsigned* out, int steps) {
  READY(next, out, steps);
  unsigned at = threadIdx.x;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    at = next[at];  // CAUSE
    at ^= 5;        // WAIT
  }
  out[threadIdx.x] = at;
}

KERNEL gather(const unsigned* index, const float* in, float* out) {
  READY(index, in, out);
  unsigned at = index[threadIdx.x];
  float value = in[at];         // CAUSE
  float scaled = value * 3.0f;  // WAIT
  out[threadIdx.x] = scaled;
}

KERNEL two_loads(const float* a, const float* b, float* out) {
  READY(a, b, out);
  float x = a[threadIdx.x];  // CAUSE
  float y = b[threadIdx.x];  // CAUSE
  float sum = x + y;         // WAIT
  out[threadIdx.x] = sum;
}

KERNEL partial_count(const float* a, const float* b, const float* c, float* out) {
  READY(a, b, c, out);
  float x = a[threadIdx.x];  // CAUSE
  IN_ORDER;
  float y = b[threadIdx.x];
  float z = c[threadIdx.x];
  IN_ORDER;
  float early = x * x;  // WAIT vmcnt(2)
  IN_ORDER;
  out[threadIdx.x] = early / y + z;
}

KERNEL rest_of_a_partial_count(const float* a, const float* b, float* out) {
  READY(a, b, out);
  float x = a[threadIdx.x];
  IN_ORDER;
  float y = b[threadIdx.x];  // CAUSE
  IN_ORDER;
  float early = x * x;
  IN_ORDER;
  float late = early * y;  // WAIT vmcnt(0)
  out[threadIdx.x] = late;
}

KERNEL carried_round_a_loop(const float* in, float* out, int steps) {
  READY(in, out, steps);
  float sum = 1.0f, ahead = 2.0f;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    sum = sum * ahead;  // WAIT
    IN_ORDER;
    ahead = in[step * 256 + threadIdx.x];  // CAUSE
  }
  out[threadIdx.x] = sum;
}

KERNEL either_branch(const float* a, const unsigned short* b, float* out, int which) {
  READY(a, b, out, which);
  unsigned bits;
  if (which) {
    bits = __float_as_int(a[threadIdx.x]);  // CAUSE
    IN_ORDER;
  } else {
    bits = b[threadIdx.x];  // CAUSE
  }
  bits ^= 5;  // WAIT
  out[threadIdx.x] = __int_as_float(bits);
}

KERNEL finished_in_its_branch(const float* a, const float* b, float* out, int which) {
  READY(a, b, out, which);
  float x = 1.0f;
  if (which) {
    x = a[threadIdx.x];
    x = x * x;
    IN_ORDER;
  }
  float y = b[threadIdx.x];  // CAUSE
  float product = x * y;     // WAIT
  out[threadIdx.x] = product;
}

KERNEL lds_read(const float* in, float* out) {
  READY(in, out);
  __shared__ float tile[256];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float value = tile[threadIdx.x ^ 1];  // CAUSE
  float scaled = value * 3.0f;          // WAIT lgkmcnt(0)
  out[threadIdx.x] = scaled;
}

KERNEL lds_write_before_a_barrier(float* out) {
  READY(out);
  __shared__ float tile[256];
  tile[threadIdx.x] = threadIdx.x;  // CAUSE
  __syncthreads();                  // WAIT lgkmcnt(0)
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

KERNEL scalar_load(const __attribute__((address_space(4))) int* table, int* out) {
  READY(table, out);
  int uniform = table[blockIdx.x];  // CAUSE
  int mixed = uniform ^ 5;          // WAIT lgkmcnt(0)
  out[threadIdx.x] = mixed;
}

__device__ float fetch(const float* from) {
  return from[threadIdx.x];  // CAUSE of inlined_helper
}

KERNEL inlined_helper(const float* in, float* out) {
  READY(in, out);
  float value = fetch(in);
  float scaled = value * 3.0f;  // WAIT
  out[threadIdx.x] = scaled;
}

KERNEL atomic_from_a_header(int* counter, int* out) {
  READY(counter, out);
  int ticket = atomicAdd(counter + threadIdx.x, 1);  // CAUSE
  int mixed = ticket ^ 5;                            // WAIT
  out[threadIdx.x] = mixed;
}

KERNEL flat_load(const float* in, float* out) {
  READY(in, out);
  __shared__ float tile[256];
  const float* anywhere = threadIdx.x % 2 ? in : tile;
  float value = anywhere[threadIdx.x];  // CAUSE
  float scaled = value * 3.0f;          // WAIT vmcnt(0) lgkmcnt(0)
  out[threadIdx.x] = scaled;
  tile[threadIdx.x] = scaled;
}
