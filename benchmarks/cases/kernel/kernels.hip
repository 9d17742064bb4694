// Kernels with one fault each, their fixed twins, and healthy ones. It builds as HIP and as CUDA.
#define KERNEL extern "C" __global__ void
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// Accesses that waste what they move

KERNEL transposed_read(const float* in, float* out, int n) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) {
    float value = in[x * n + y + j];  // cause: transposed_read
    out[(y + j) * n + x] = value;
  }
}

KERNEL transposed_write(const float* in, float* out, int n) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) {
    float value = in[(y + j) * n + x];
    out[x * n + y + j] = value;  // cause: transposed_write
  }
}

KERNEL tiled_transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][33];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[(top + y + j) * n + left + x];
  __syncthreads();
  for (int j = 0; j < 32; j += 8) out[(left + y + j) * n + top + x] = tile[x][y + j];
}

struct Particle {
  float x, y, z, mass, vx, vy, vz, charge;
};

KERNEL field_of_struct(const Particle* particles, float* out, float scale) {
  int i = GLOBAL_INDEX;
  float mass = particles[i].mass;  // cause: field_of_struct
  out[i] = mass * scale;
}

KERNEL field_of_struct_fixed(const float* masses, float* out, float scale) {
  int i = GLOBAL_INDEX;
  out[i] = masses[i] * scale;
}

KERNEL row_for_each_thread(const float* in, float* out, int rows, int columns) {
  int row = GLOBAL_INDEX;
  if (row >= rows) return;
  float sum = 0;
  for (int k = 0; k < columns; k++) {
    float value = in[row * columns + k];  // cause: row_for_each_thread
    sum += value * value;
  }
  out[row] = sum;
}

KERNEL row_for_each_thread_fixed(const float* in, float* out, int rows, int columns) {
  int row = GLOBAL_INDEX;
  if (row >= rows) return;
  float sum = 0;
  for (int k = 0; k < columns; k++) {
    float value = in[k * rows + row];
    sum += value * value;
  }
  out[row] = sum;
}

KERNEL divided_index(const float* in, const float* bias, float* out, int pixels, int channels) {
  int i = GLOBAL_INDEX;
  int pixel = i % pixels, channel = i / pixels;
  float shift = bias[channel];
  float value = in[pixel * channels + channel];  // cause: divided_index
  out[i] = value + shift;
}

KERNEL divided_index_fixed(const float* in, const float* bias, float* out, int pixels,
                           int channels) {
  int i = GLOBAL_INDEX;
  int pixel = i / channels, channel = i % channels;
  out[i] = in[pixel * channels + channel] + bias[channel];
}

KERNEL swapped_product(const float* a, const float* b, float* c, int n) {
  int row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; k++) {
    float left = a[row * n + k];  // cause: swapped_product
    float right = b[k * n + column];
    sum += left * right;
  }
  c[row * n + column] = sum;
}

KERNEL swapped_product_fixed(const float* a, const float* b, float* c, int n) {
  int column = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// Bank conflicts

KERNEL unpadded_tile(const float* in, float* out, int n) {
  __shared__ float tile[32][32];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[(top + y + j) * n + left + x];
  __syncthreads();
  for (int j = 0; j < 32; j += 8) {
    float value = tile[x][y + j];  // cause: unpadded_tile
    out[(left + y + j) * n + top + x] = value;
  }
}

template <int pitch>
__device__ __forceinline__ void rotate_rows(const float* in, float* out, int steps) {
  __shared__ float tile[32][pitch];
  int x = threadIdx.x % 32, y = threadIdx.x / 32, i = GLOBAL_INDEX;
  for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[i] + j;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < steps; k++) {
    float value = tile[x][(y + k) % 32];  // cause: column_in_a_loop
    sum = sum * 0.5f + value;
  }
  out[i] = sum;
}
KERNEL column_in_a_loop(const float* in, float* out, int steps) { rotate_rows<32>(in, out, steps); }
KERNEL column_in_a_loop_fixed(const float* in, float* out, int steps) {
  rotate_rows<33>(in, out, steps);
}

KERNEL strided_table(const float* in, float* out, int stride, int steps) {
  __shared__ float table[4096];
  for (int j = threadIdx.x; j < 4096; j += 256) table[j] = in[j];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < steps; k++) {
    float value = table[(threadIdx.x * stride + k) & 4095];  // cause: strided_table
    sum = sum * 0.5f + value;
  }
  out[GLOBAL_INDEX] = sum;
}

template <bool interleaved>
__device__ __forceinline__ void count_digits(const int* in, int* out, int steps) {
  __shared__ int counts[256 * 16];
  const int own = interleaved ? threadIdx.x : threadIdx.x * 16, step = interleaved ? 256 : 1;
  for (int j = 0; j < 16; j++) counts[j * 256 + threadIdx.x] = 0;
  __syncthreads();
  int value = in[GLOBAL_INDEX];
#pragma unroll 1
  for (int k = 0; k < steps; k++) {
    counts[own + (k & 15) * step] += value + k;  // cause: chunk_for_each_thread
  }
  __syncthreads();
  out[GLOBAL_INDEX] = counts[threadIdx.x];
}
KERNEL chunk_for_each_thread(const int* in, int* out, int steps) {
  count_digits<false>(in, out, steps);
}
KERNEL chunk_for_each_thread_fixed(const int* in, int* out, int steps) {
  count_digits<true>(in, out, steps);
}

// Scratch memory

__device__ __forceinline__ void mix(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX;
  float state[80];
#pragma unroll
  for (int j = 0; j < 80; j++) state[j] = in[i + j * 1024];
  for (int k = 0; k < steps; k++) {
#pragma unroll
    for (int j = 0; j < 80; j++)
      state[j] = state[j] * state[(j + 17) % 80] + 0.5f;  // cause: too_few_registers
  }
  float sum = 0;
#pragma unroll
  for (int j = 0; j < 80; j++) sum += state[j];
  out[i] = sum;
}
// The second bound counts blocks in CUDA, and waves on a SIMD in HIP.
#if !defined(__HIP__)
#define FULL_OCCUPANCY __launch_bounds__(256, 6)
#else
#define FULL_OCCUPANCY __launch_bounds__(256) __attribute__((amdgpu_num_vgpr(32)))
#endif
KERNEL FULL_OCCUPANCY too_few_registers(const float* in, float* out, int steps) {
  mix(in, out, steps);
}
KERNEL __launch_bounds__(256) too_few_registers_fixed(const float* in, float* out, int steps) {
  mix(in, out, steps);
}

KERNEL indexed_array(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX;
  float value = in[i], window[128];
  for (int j = 0; j < 128; j++) window[j] = value + j;
  for (int k = 0; k < steps; k++) {
    value = window[(k * 7 + threadIdx.x) & 127] * 0.5f + value;  // cause: indexed_array
  }
  out[i] = value;
}

KERNEL indexed_array_fixed(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX;
  float first = in[i], value = first;
  for (int k = 0; k < steps; k++) value = (first + ((k * 7 + threadIdx.x) & 127)) * 0.5f + value;
  out[i] = value;
}

// Loads that wait for each other

KERNEL linked_list(const int* next, const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX, at = i;
  for (int k = 0; k < steps; k++) {
    at = next[at];  // cause: linked_list
  }
  out[i] = in[at];
}

KERNEL linked_list_fixed(const int* next, const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX, threads = gridDim.x * blockDim.x, sum = 0;
#pragma unroll 16
  for (int k = 0; k < steps; k++) sum ^= next[k * threads + i];
  out[i] = in[i] + sum;
}

KERNEL walked_pages(const int* next, const float* pages, float* out, int steps) {
  int page = blockIdx.x * 4;
  float sum = 0;
  for (int k = 0; k < steps; k++) {
    page = next[page];  // cause: walked_pages
    sum += pages[page % 65536 * 128 + threadIdx.x];  // cause: walked_pages
  }
  out[GLOBAL_INDEX] = sum;
}

KERNEL walked_pages_fixed(const int* next, const float* pages, float* out, int steps) {
  float sum = 0;
#pragma unroll 16
  for (int k = 0; k < steps; k++)
    sum += pages[(blockIdx.x * 4 + k * 2112) % 65536 * 128 + threadIdx.x];
  out[GLOBAL_INDEX] = sum;
}

// Lanes that take different paths

template <int kind>
__device__ __forceinline__ float series(float x, int steps) {
  for (int k = 0; k < steps; k++) {
    if (kind == 0) x = x * 0.999f + 1.0f;
    if (kind == 1) x = x * x * 0.001f + 0.5f;
    if (kind == 2) x = (x + 3.0f) * 0.25f;
    if (kind == 3) x = fmaxf(x * 0.75f, 0.125f);
  }
  return x;
}

__device__ __forceinline__ float one_of_four(int way, float x, int steps) {
  if (way == 0) return series<0>(x, steps);  // cause: four_ways
  if (way == 1) return series<1>(x, steps);  // cause: four_ways
  if (way == 2) return series<2>(x, steps);  // cause: four_ways
  return series<3>(x, steps);
}
KERNEL four_ways(const float* in, float* out, int steps) {
  out[GLOBAL_INDEX] = one_of_four(threadIdx.x % 4, in[GLOBAL_INDEX], steps);
}
KERNEL four_ways_fixed(const float* in, float* out, int steps) {
  out[GLOBAL_INDEX] = one_of_four(blockIdx.x % 4, in[GLOBAL_INDEX], steps);
}

KERNEL every_eighth_lane(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX;
  float x = in[i];
  if (i % 8 == 0) {  // cause: every_eighth_lane
    x = series<1>(x, steps);
  }
  out[i] = x;
}

KERNEL every_eighth_lane_fixed(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX;
  float x = in[i];
  if (blockIdx.x < gridDim.x / 8) x = series<1>(x, steps);
  out[i] = x;
}

KERNEL uneven_trips(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX, own = threadIdx.x % 32;
  int trips = own * own * own * steps / 32768;
  float x = in[i];
  for (int k = 0; k < trips; k++) {  // cause: uneven_trips
    x = x * x * 0.001f + 0.5f;
  }
  out[i] = x;
}

KERNEL uneven_trips_fixed(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX, own = blockIdx.x % 32;
  out[i] = series<1>(in[i], own * own * own * steps / 32768);
}

KERNEL branch_on_data(const int* flags, const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX;
  float x = in[i];
  if (flags[i] & 1) {  // cause: branch_on_data
    x = series<1>(x, steps);
  } else {
    x = series<2>(x, steps);
  }
  out[i] = x;
}

// Atomics

KERNEL one_total(const float* in, float* total) {
  float value = in[GLOBAL_INDEX];
  atomicAdd(total, value * value);  // cause: one_total
}

KERNEL block_sums(const float4* in, float* total, int n) {
  __shared__ float sums[256];
  float sum = 0;
  for (int i = GLOBAL_INDEX; i < n / 4; i += gridDim.x * blockDim.x)
    sum += in[i].x * in[i].x + in[i].y * in[i].y + in[i].z * in[i].z + in[i].w * in[i].w;
  sums[threadIdx.x] = sum;
  for (int half = 128; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, sums[0]);
}

KERNEL few_bins(const int* in, int* bins, int n) {
  for (int i = GLOBAL_INDEX; i < n; i += gridDim.x * blockDim.x) {
    int bin = in[i] & 15;
    atomicAdd(&bins[bin], 1);  // cause: few_bins
  }
}

KERNEL few_bins_fixed(const int* in, int* bins, int n) {
  __shared__ int own[16 * 256];
  for (int j = 0; j < 16; j++) own[j * 256 + threadIdx.x] = 0;
  for (int i = GLOBAL_INDEX; i < n; i += gridDim.x * blockDim.x)
    own[(in[i] & 15) * 256 + threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x >= 16) return;
  int sum = 0;
  for (int j = 0; j < 256; j++) sum += own[threadIdx.x * 256 + (j + threadIdx.x) % 256];
  atomicAdd(&bins[threadIdx.x], sum);
}

KERNEL shared_totals(const float* in, float* total, int n) {
  __shared__ float sums[2];
  if (threadIdx.x < 2) sums[threadIdx.x] = 0;
  __syncthreads();
  for (int i = GLOBAL_INDEX; i < n; i += gridDim.x * blockDim.x) {
    float value = in[i];
    atomicAdd(&sums[i % 2], value * value);  // cause: shared_totals
  }
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, sums[0] + sums[1]);
}

// Too few waves

template <int floats>
__device__ __forceinline__ void reverse_in_blocks(const float* in, float* out, int n) {
  __shared__ float buffer[floats];
  int at = n % 7 * (floats / 8);
#pragma unroll 1
  for (int i = GLOBAL_INDEX; i < n; i += gridDim.x * blockDim.x) {
    buffer[at + threadIdx.x] = in[i];
    __syncthreads();
    out[i] = buffer[at + 63 - threadIdx.x];
    __syncthreads();
  }
}
KERNEL large_buffer(const float* in, float* out, int n) { reverse_in_blocks<12000>(in, out, n); }
KERNEL large_buffer_fixed(const float* in, float* out, int n) {
  reverse_in_blocks<512>(in, out, n);
}

KERNEL spare_shared_memory(const float* in, float* out, float scale) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = in[GLOBAL_INDEX];
  __syncthreads();
  out[GLOBAL_INDEX] = staged[threadIdx.x ^ 1] * scale;
}

// Uneven work between barriers

template <int workers>
__device__ __forceinline__ void smooth(const float* in, float* out, int rounds) {
  __shared__ float values[1024];
  values[threadIdx.x] = in[GLOBAL_INDEX];
  for (int round = 0; round < rounds; round++) {
    __syncthreads();  // cause: one_wave_works
    if (threadIdx.x < workers) {  // cause: one_wave_works
#pragma unroll 1
      for (int j = threadIdx.x; j < 1024; j += workers) {  // cause: one_wave_works
        float x = values[j];  // cause: one_wave_works
        for (int k = 0; k < 16; k++) x = x * x * 0.001f + 0.5f;  // cause: one_wave_works
        values[j] = x;  // cause: one_wave_works
      }
    }
    __syncthreads();  // cause: one_wave_works
  }
  out[GLOBAL_INDEX] = values[1023 - threadIdx.x];
}
KERNEL one_wave_works(const float* in, float* out, int rounds) { smooth<64>(in, out, rounds); }
KERNEL one_wave_works_fixed(const float* in, float* out, int rounds) {
  smooth<1024>(in, out, rounds);
}

template <int loaders>
__device__ __forceinline__ void stage(const float* in, float* out, int tiles) {
  __shared__ float tile[1024];
  float sum = 0;
  for (int t = 0; t < tiles; t++) {
    const float* from = in + (t * gridDim.x + blockIdx.x) * 1024;
    if (threadIdx.x < loaders) {  // cause: one_wave_loads
#pragma unroll 1
      for (int j = threadIdx.x; j < 1024; j += loaders) tile[j] = from[j];  // cause: one_wave_loads
    }
    __syncthreads();  // cause: one_wave_loads
    sum += tile[1023 - threadIdx.x];
    __syncthreads();
  }
  out[GLOBAL_INDEX] = sum;
}
KERNEL one_wave_loads(const float* in, float* out, int tiles) { stage<64>(in, out, tiles); }
KERNEL one_wave_loads_fixed(const float* in, float* out, int tiles) { stage<1024>(in, out, tiles); }

// Loads that are waited for at once

KERNEL one_load_at_a_time(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX, threads = gridDim.x * blockDim.x;
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < steps; k++) {
    float value = in[k * threads + i];  // cause: one_load_at_a_time
    sum += value;
  }
  out[i] = sum;
}

KERNEL one_load_at_a_time_fixed(const float* in, float* out, int steps) {
  int i = GLOBAL_INDEX, threads = gridDim.x * blockDim.x;
  float sum = 0;
#pragma unroll 16
  for (int k = 0; k < steps; k++) sum += in[k * threads + i];
  out[i] = sum;
}

// Healthy kernels

KERNEL wide_copy(const float4* in, float4* out) { out[GLOBAL_INDEX] = in[GLOBAL_INDEX]; }

KERNEL saxpy(const float* x, float* y, float a, int n) {
  int i = GLOBAL_INDEX;
  if (i < n) y[i] += a * x[i];
}

KERNEL polynomial(const float* in, float* out, int steps) {
  float x = in[GLOBAL_INDEX], a = x, b = x + 1, c = x + 2, d = x + 3;
#pragma unroll 16
  for (int k = 0; k < steps; k++) {
    a = a * x + 0.5f, b = b * x + 0.25f;
    c = c * x + 0.125f, d = d * x + 0.75f;
  }
  out[GLOBAL_INDEX] = a + b + c + d;
}

KERNEL embedding(const int* ids, const float4* table, float4* out, int width) {
  int i = GLOBAL_INDEX;
  out[i] = table[ids[i / width] % 131072 * width + i % width];
}
