// Each marked line gives its access's pattern and stride. Some can be told only with arguments.
#define KERNEL extern "C" __global__ void
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL indices(const float* in, const int* index, volatile float* out, int n, long far) {
  const volatile float* from = in;
  int i = GLOBAL_INDEX;
  float sum = in[i + 256];             // contiguous
  sum += in[(1 << 20) + 3 * i];        // strided 12
  sum += in[(1 << 21) + i * n];        // strided 4000 with arguments
  sum += in[i % n * 7 + i / n];        // strided 28 with arguments
  sum += in[i % 48 * 100 + i / 48];    // strided 400
  sum += in[far * i];                  // strided 20000 with arguments
  sum += in[(1 << 22) - i];            // contiguous
  sum += from[blockIdx.x * n + 1];     // uniform
  int at = index[i];                   // contiguous
  sum += in[at];                       // data-dependent
  sum += in[min(unsigned(at), 255u)];  // data-dependent
  int row = index[i / 128];            // uniform
  sum += in[row * 128 + i % 128];      // contiguous
  out[i] = sum;
}

KERNEL paths(const float* in, float* out, int n, long far) {
  int i = GLOBAL_INDEX, at = i;
  float first = in[i + (1 << 22)], sum = 0;
  if (first > 0) {
    at = i * 5;
    sum += in[i * 2];  // strided 8
  }
  sum += in[at];  // data-dependent
#pragma unroll 1
  for (int k = 0; k < n; k++) {
    sum += in[k * 4096 + i * 4];  // strided 16
  }
  out[i] = sum;  // contiguous
}

// As in the profiles of AMD's own benchmark, whose counters the tests read.
template <int pitch>
__device__ __forceinline__ void transpose(const float* in, float* out) {
  __shared__ float tile[32][pitch];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(blockIdx.y * 32 + y) * 1024 + blockIdx.x * 32 + x];
  __syncthreads();
  out[(blockIdx.x * 32 + y) * 1024 + blockIdx.y * 32 + x] = tile[x][y];
}
KERNEL conflict(const float* in, float* out) { transpose<32>(in, out); }
KERNEL no_conflict(const float* in, float* out) { transpose<33>(in, out); }

// As in AMD's sample, which is launched with workgroups of 4 by 4.
KERNEL small_transpose(float* out, const float* in, int width) {
  int x = blockDim.x * blockIdx.x + threadIdx.x, y = blockDim.y * blockIdx.y + threadIdx.y;
  out[y * width + x] = in[x * width + y];
}
