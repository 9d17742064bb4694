// A second set, written once the rules were done. Most faults have healthy work around them.
#define KERNEL extern "C" __global__ void
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define TWINS(name, parameters, ...)                        \
  KERNEL name parameters { name##_of<false>(__VA_ARGS__); } \
  KERNEL name##_fixed parameters { name##_of<true>(__VA_ARGS__); }
#define BOTH template <bool fixed> __device__ __forceinline__ void

BOTH stencil_of(const float* in, float* out, int n) {
  int a = blockIdx.x * 32 + threadIdx.x, b = blockIdx.y * 8 + threadIdx.y;
  size_t x = fixed ? a : b, y = fixed ? b : a;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  const float* at = in + y * n + x;
  float sum = at[-n] + at[n] + at[-1] + at[1] - 4 * at[0];  // cause: stencil
  out[y * n + x] = sum;  // cause: stencil
}
TWINS(stencil, (const float* in, float* out, int n), in, out, n)

BOTH chunks_of(const double* x, const double* y, double* out, int n) {
  long threads = gridDim.x * blockDim.x, each = n / threads, own = GLOBAL_INDEX;
  for (long k = 0; k < each; k++) {
    double left = x[k * threads + own];
    double right = y[fixed ? k * threads + own : own * each + k];  // cause: chunks
    out[k * threads + own] = left * right + 1;
  }
}
TWINS(chunks, (const double* x, const double* y, double* out, int n), x, y, out, n)

BOTH tiled_gemm_of(const float* a, const float* b, float* c, int n) {
  __shared__ float left[32][32], right[32][fixed ? 33 : 32];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + y, first = blockIdx.x * 32;
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    left[y][x] = a[row * n + t + x];
    right[y][x] = b[(first + y) * n + t + x];
    __syncthreads();
    for (int k = 0; k < 32; k++) sum += left[y][k] * right[x][k];  // cause: tiled_gemm
    __syncthreads();
  }
  c[row * n + first + x] = sum;
}
TWINS(tiled_gemm, (const float* a, const float* b, float* c, int n), a, b, c, n)

BOTH paired_doubles_of(const float* in, float* out, int steps) {
  __shared__ double table[2048];
  for (int j = threadIdx.x; j < 2048; j += 256) table[j] = in[j];
  __syncthreads();
  double sum = 0;
  for (int k = 0; k < steps; k++) {
    sum += table[(threadIdx.x * (fixed ? 1 : 4) + k * 33) % 2048];  // cause: paired_doubles
  }
  out[GLOBAL_INDEX] = sum;
}
TWINS(paired_doubles, (const float* in, float* out, int steps), in, out, steps)

BOTH own_histogram_of(const int* in, int* out, int steps) {
  __shared__ int shared[fixed ? 40 * 256 : 1];
  int own[fixed ? 1 : 40], threads = gridDim.x * blockDim.x, best = 0;
  for (int j = 0; j < 40; j++) (fixed ? shared[j * 256 + threadIdx.x] : own[j]) = 0;
#pragma unroll 4
  for (int k = 0; k < steps; k++) {
    unsigned bin = unsigned(in[k * threads + GLOBAL_INDEX]) % 40;
    (fixed ? shared[bin * 256 + threadIdx.x] : own[bin]) += 1;  // cause: own_histogram
  }
  for (int j = 0; j < 40; j++) best = max(best, fixed ? shared[j * 256 + threadIdx.x] : own[j]);
  out[GLOBAL_INDEX] = best;
}
TWINS(own_histogram, (const int* in, int* out, int steps), in, out, steps)

BOTH two_hops_of(const int* first, const int* second, const float* in, float* out, int steps) {
  int threads = gridDim.x * blockDim.x;
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < steps; k++) {
    int at = k * threads + GLOBAL_INDEX;
    if (!fixed) at = second[first[at]];  // cause: two_hops
    sum += in[at];  // cause: two_hops
  }
  out[GLOBAL_INDEX] = sum;
}
TWINS(two_hops, (const int* first, const int* second, const float* in, float* out, int steps),
      first, second, in, out, steps)

BOTH odd_and_even_of(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX;
  float x = in[i];
  for (int k = 0; k < steps; k++) x = x * 0.99f + 0.1f;
  if ((fixed ? i / 64 : i) % 2) {  // cause: odd_and_even
    for (int k = 0; k < steps; k++) x = __expf(-x) + 0.5f;
  } else {
    for (int k = 0; k < steps; k++) x = __logf(x + 2.0f);
  }
  out[i] = x;
}
TWINS(odd_and_even, (const float* in, float* out, int steps), in, out, steps)

BOTH triangle_of(const float* in, float* out, int width) {
  int i = GLOBAL_INDEX, row = fixed ? i / 64 % 32 : i % 32;
  float x = in[i], sum = 0;
  for (int k = row * width; k > 0; k--) {  // cause: triangle
    sum = sum * x + k;
  }
  out[i] = sum;
}
TWINS(triangle, (const float* in, float* out, int width), in, out, width)

BOTH running_maximum_of(const int* in, int* out, int n) {
  int best = 0;
  for (int i = GLOBAL_INDEX; i < n; i += gridDim.x * blockDim.x) {
    int value = in[i];
    if (fixed) best = max(best, value);
    if (!fixed) atomicMax(&out[threadIdx.x % 8 * 64], value);  // cause: running_maximum
  }
  if (fixed) atomicMax(&out[threadIdx.x % 8 * 64], best);
}
TWINS(running_maximum, (const int* in, int* out, int n), in, out, n)

BOTH serial_scan_of(const float* in, float* out, int tiles) {
  __shared__ float values[256], total;
  for (int t = 0; t < tiles; t++) {
    int at = (t * gridDim.x + blockIdx.x) * 256 + threadIdx.x;
    float own = values[threadIdx.x] = in[at];
    __syncthreads();
    if (threadIdx.x < 32) {  // cause: serial_scan
      float sum = 0;
#pragma unroll 1
      for (int j = 0; j < (fixed ? 8 : 256); j++) sum += values[fixed ? j * 32 + threadIdx.x : j];  // cause: serial_scan
      total = sum;
    }
    __syncthreads();  // cause: serial_scan
    out[at] = own / total;
  }
}
TWINS(serial_scan, (const float* in, float* out, int tiles), in, out, tiles)

KERNEL small_blocks(const float4* in, float4* out, int n) {
  extern __shared__ float4 staged[];
  for (int i = GLOBAL_INDEX; i < n; i += gridDim.x * blockDim.x) {
    staged[threadIdx.x] = in[i];
    __syncthreads();
    out[i] = staged[threadIdx.x ^ 3];
    __syncthreads();
  }
}

BOTH dot_rows_of(const float* a, const float* b, float* out, int columns) {
  const float* row = a + size_t(blockIdx.x) * columns;
  float sum = 0;
#pragma unroll fixed ? 16 : 1
  for (int k = threadIdx.x; k < columns; k += 256) {
    float value = row[k];  // cause: dot_rows
    sum += value * b[threadIdx.x];
  }
  out[GLOBAL_INDEX] = sum;
}
TWINS(dot_rows, (const float* a, const float* b, float* out, int columns), a, b, out, columns)

KERNEL sparse_rows(const int* starts, const float* values, float* out) {
  int start = starts[blockIdx.x] % 16 * 32 + blockIdx.x * 4096;
  float sum = 0;
  for (int k = threadIdx.x; k < 4096; k += 256) sum += values[start + k];
  out[GLOBAL_INDEX] = sum;
}

KERNEL complex_product(const float2* a, const float2* b, float* out) {
  float2 x = a[GLOBAL_INDEX], y = b[GLOBAL_INDEX];
  out[2 * GLOBAL_INDEX] = x.x * y.x - x.y * y.y;
  out[2 * GLOBAL_INDEX + 1] = x.x * y.y + x.y * y.x;
}
