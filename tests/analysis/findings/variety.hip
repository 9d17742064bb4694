// A marked line names the fault that the code shows there. Other kernels have none.
// Each takes two arrays and a number, and has 256 threads, or 16 by 16 where it says so.
#define KERNEL extern "C" __global__ void
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)
struct Body { double x, y, z, mass; };
struct Pixel { unsigned char r, g, b, a; };
struct Six { float v[6]; };
struct Shape { int n, c, h, w; };

KERNEL one_double(const Body* in, double* out, int n) {
  double mass = in[GLOBAL_INDEX].mass;  // poor_coalescing
  out[GLOBAL_INDEX] = mass * n;
}
KERNEL whole_body(const Body* in, Body* out, int n) {
  Body own = in[GLOBAL_INDEX];
  own.x += own.mass * n;
  out[GLOBAL_INDEX] = own;
}
KERNEL whole_six(const Six* in, float* out, int n) {
  Six own = in[GLOBAL_INDEX];
  out[GLOBAL_INDEX] = own.v[0] + own.v[1] * own.v[2] + own.v[3] * own.v[4] + own.v[5];
}
KERNEL points(const float3* in, float3* out, int n) { out[GLOBAL_INDEX] = in[GLOBAL_INDEX]; }
KERNEL grey(const Pixel* in, unsigned char* out, int n) {
  Pixel own = in[GLOBAL_INDEX];
  out[GLOBAL_INDEX] = (own.r + own.g + own.b) / 3;
}
KERNEL to_channels_last(const float* in, float* out, int n) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x, pixels = size_t(n) * 56;
  float value = in[i];
  out[i % pixels * 48 + i / pixels] = value;  // poor_coalescing
}
KERNEL chunks(const float* in, float* out, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) {
    float weight = in[k];
    float value = in[GLOBAL_INDEX * n + k];  // poor_coalescing
    sum += value * weight;
  }
  out[GLOBAL_INDEX] = sum;
}
KERNEL grid_stride(const float4* in, float4* out, int n) {
#pragma unroll 4
  for (size_t i = GLOBAL_INDEX; i < size_t(n) << 16; i += gridDim.x * blockDim.x) out[i] = in[i];
}
KERNEL stencil_2d(const float* in, float* out, int n) {  // 16x16
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, w = 1024;
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      sum += in[min(max(y + dy, 0), w - 1) * w + min(max(x + dx, 0), w - 1)];
  out[y * w + x] = sum;
}
KERNEL stencil_swapped(const float* in, float* out, int n) {  // 16x16
  int y = blockIdx.x * 16 + threadIdx.x, x = blockIdx.y * 16 + threadIdx.y, w = 1024;
  float sum = 0;
  for (int d = -2; d <= 2; d++)
    sum += in[min(max(y + d, 0), w - 1) * w + x];  // poor_coalescing
  out[x * w + y] = sum;
}
KERNEL only_x(const float* in, float* out, int n) {  // 16x16
  out[blockIdx.x * 16 + threadIdx.x] = in[blockIdx.x * 16 + threadIdx.x];
}
KERNEL halves_strided(const _Float16* in, _Float16* out, int n) {
  _Float16 first = in[GLOBAL_INDEX];
  _Float16 second = in[(1 << 26) + GLOBAL_INDEX * 16];  // poor_coalescing
  out[GLOBAL_INDEX] = first * second;
}
KERNEL shuffled_row(const float* in, float* out, int n) {
  int row = __shfl(int(GLOBAL_INDEX / warpSize), 0);
  out[GLOBAL_INDEX] = in[row * n * 8 + threadIdx.x % warpSize];
}
KERNEL reversed_bits(const float* in, float* out, int n) {
  float value = in[__builtin_bitreverse32(GLOBAL_INDEX) >> 12];  // poor_coalescing
  out[GLOBAL_INDEX] = value;
}

template <int mode> __device__ __forceinline__ void tiles(const double* in, double* out, int n) {
  __shared__ double tile[16][mode == 1 ? 17 : 16];
  int x = threadIdx.x, y = threadIdx.y, i = (blockIdx.y * gridDim.x + blockIdx.x) * 256 + y * 16 + x;
  tile[y][mode == 2 ? x ^ y : x] = in[i];
  __syncthreads();
  double sum = 0;
  for (int k = 0; k < n; k++) {
    int column = (y + k) & 15;
    double value = tile[x][mode == 2 ? column ^ x : column];  // bank_conflicts: double_tile
    sum = sum * 0.5 + value;
  }
  out[i] = sum;
}
KERNEL double_tile(const double* in, double* out, int n) { tiles<0>(in, out, n); }  // 16x16
KERNEL double_padded(const double* in, double* out, int n) { tiles<1>(in, out, n); }  // 16x16
KERNEL double_swizzled(const double* in, double* out, int n) { tiles<2>(in, out, n); }  // 16x16
KERNEL column_store(const float* in, float* out, int n) {
  __shared__ float tile[256][16];
  float value = in[GLOBAL_INDEX];
  for (int k = 0; k < n; k++) {
    tile[threadIdx.x][k & 15] = value + k;  // bank_conflicts
    __syncthreads();
    value += (&tile[0][0])[k % 16 * 256 + threadIdx.x];
    __syncthreads();
  }
  out[GLOBAL_INDEX] = value;
}
KERNEL wide_lds(const float4* in, float4* out, int n) {
  __shared__ float4 tile[512];
  tile[threadIdx.x] = tile[threadIdx.x + 256] = in[GLOBAL_INDEX];
  __syncthreads();
  float4 sum = {};
  for (int k = 0; k < n; k++) {
    float4 own = tile[threadIdx.x + (k & 255)];
    sum.x += own.x, sum.y += own.y, sum.z += own.z, sum.w += own.w;
  }
  out[GLOBAL_INDEX] = sum;
}
KERNEL tiled_product(const float* a, float* c, int n) {  // 16x16
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int t = 0; t < n; t++) {
    left[y][x] = a[row * 1024 + t * 16 + x];
    right[y][x] = a[(t * 16 + y) * 1024 + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * 1024 + column] = sum;
}
KERNEL interleaved_sum(const float* in, float* out, int n) {
  __shared__ float sums[256];
  for (int round = 0; round < n; round++) {
    sums[threadIdx.x] = round;
    for (unsigned s = 1; s < blockDim.x; s *= 2) {
      __syncthreads();
      if (threadIdx.x % (2 * s) == 0)  // divergence
        sums[threadIdx.x] += sums[threadIdx.x + s];
    }
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}
KERNEL shuffle_sum(const float4* in, float* out, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) {
    float4 own = in[k * gridDim.x * blockDim.x + GLOBAL_INDEX];
    sum += own.x + own.y + own.z + own.w;
  }
  for (int step = warpSize / 2; step; step /= 2) sum += __shfl_down(sum, step);
  if (threadIdx.x % warpSize == 0) atomicAdd(out + blockIdx.x, sum);
}

template <int kind> __device__ __attribute__((noinline)) float path(float x, int n) {
  for (int k = 0; k < n; k++) x = x * (1.0f + kind * 1e-3f) + kind;
  return x;
}
KERNEL called_paths(const float* in, float* out, int n) {
  float x = in[GLOBAL_INDEX];
  switch (threadIdx.x % 4) {  // divergence
    case 0: x = path<1>(x, n); break;
    case 1: x = path<2>(x, n); break;
    case 2: x = path<3>(x, n); break;
    default: x = path<4>(x, n);
  }
  out[GLOBAL_INDEX] = x;
}
KERNEL switched(const float* in, float* out, int n) {
  float x = in[GLOBAL_INDEX];
  for (int k = 0; k < n; k++) {
    switch (threadIdx.x % 3) {  // divergence
      case 0: for (int j = 0; j < n; j++) x = x * x + 1; break;
      case 1: for (int j = 0; j < n; j++) x = x * 0.5f + 2; break;
      default: for (int j = 0; j < n; j++) x = sqrtf(x) + 3;
    }
  }
  out[GLOBAL_INDEX] = x;
}
KERNEL odd_and_even(const float* in, float* out, int n) {
  float x = in[GLOBAL_INDEX];
  if (threadIdx.x & 1) {  // divergence
    for (int k = 0; k < n; k++) x = x * x + 1;
  } else {
    for (int k = 0; k < n; k++) x = sqrtf(x) + 2;
  }
  out[GLOBAL_INDEX] = x;
}
KERNEL by_wave(const float* in, float* out, int n) {
  float x = in[GLOBAL_INDEX];
  if (threadIdx.x & 64) {
    for (int k = 0; k < n; k++) x = x * x + 1;
  } else {
    for (int k = 0; k < n; k++) x = sqrtf(x) + 2;
  }
  out[GLOBAL_INDEX] = x;
}
KERNEL first_lane_works(const float* in, float* out, int n) {
  if (threadIdx.x % 32 != 0) return;  // divergence
  float x = in[blockIdx.x];
  for (int k = 0; k < n; k++) x = x * x + 1;
  out[blockIdx.x] = x;
}
KERNEL triangle(const float* in, float* out, int n) {
  float x = in[GLOBAL_INDEX];
  for (int k = 0; k < threadIdx.x % 16 * n; k++)  // divergence
    x = x * x + 1;
  out[GLOBAL_INDEX] = x;
}
KERNEL guarded(const float* in, float* out, int n) {
  int i = GLOBAL_INDEX;
  if (i >= n * 16000 + 7) return;
  float x = in[i];
  for (int k = 0; k < n; k++) x = x * x + 1;
  out[i] = x;
}

KERNEL search(const float* in, int* out, int n) {
  float wanted = in[GLOBAL_INDEX];
  int low = 0, high = n << 14;
  while (low < high) {
    int middle = (low + high) / 2;
    if (in[middle] < wanted) low = middle + 1;  // dependent_loads
    else high = middle;
  }
  out[GLOBAL_INDEX] = low;
}
struct Node { const Node* next; float value; };
KERNEL pointers(const Node* in, float* out, int n) {
  float sum = 0;
  for (const Node* at = in + GLOBAL_INDEX; at;) {
    Node own = *at;  // dependent_loads
    sum += own.value, at = own.next;
  }
  out[GLOBAL_INDEX] = sum;
}
KERNEL gathers(const int* in, float* out, int n) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < n; k++) {
    int at = in[k * gridDim.x * blockDim.x + GLOBAL_INDEX];
    sum += out[at];  // dependent_loads
  }
  out[GLOBAL_INDEX] = sum;
}
KERNEL batch_of_pointers(const float* const* in, float* out, int n) {
  const float* own = in[blockIdx.x];
  float sum = 0;
  for (int k = 0; k < n; k++) sum += own[k * 256 + threadIdx.x];
  out[GLOBAL_INDEX] = sum;
}
KERNEL running_max(const int* in, int* out, int n) {
  for (int k = 0; k < n; k++) {
    int value = in[k * gridDim.x * blockDim.x + GLOBAL_INDEX];
    atomicMax(out + threadIdx.x / 64, value);  // atomic_contention
  }
}
KERNEL appends(const int* in, int* out, int n) {
  int value = in[GLOBAL_INDEX];
  int place = atomicAdd(out + GLOBAL_INDEX % 3, 1);  // atomic_contention
  out[8 + place] = value;
}
KERNEL own_addresses(const float* in, float* out, int n) {
  atomicAdd(out + GLOBAL_INDEX, in[GLOBAL_INDEX]);
}
KERNEL local_histogram(const int* in, int* out, int n) {
  int counts[256] = {};
  for (int k = 0; k < n; k++) {
    int bin = in[k * gridDim.x * blockDim.x + GLOBAL_INDEX] & 255;
    counts[bin]++;  // spills
  }
  out[GLOBAL_INDEX] = counts[n & 255];
}
KERNEL small_array(const int* in, int* out, int n) {
  int counts[8] = {};
  for (int k = 0; k < n; k++) counts[k & 7] += in[k * gridDim.x * blockDim.x + GLOBAL_INDEX];
  out[GLOBAL_INDEX] = counts[n & 7];
}
