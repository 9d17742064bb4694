// Written for CUDA. HIP compiles it unchanged.

extern "C" __global__ void gather(float* out, const float* table, const int* index) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int from = index[i];
  out[i] = table[from];
}

// Launched with one warp for each row of 256.
extern "C" __global__ void scale_rows(float* rows, float factor) {
  for (int column = threadIdx.x; column < 256; column += blockDim.x)
    rows[blockIdx.x * 256 + column] *= factor;
}

// Launched with 256 threads. Keeps 160 values in each thread's registers.
extern "C" __global__ void smooth(float* x, int passes) {
  float* own = x + blockIdx.x * 160 * 256 + threadIdx.x;
  float window[160];
#pragma unroll
  for (int k = 0; k < 160; ++k) window[k] = own[k * 256];
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
    for (int k = 1; k < 160; ++k) window[k] = 0.5f * (window[k] + window[k - 1]);
  }
#pragma unroll
  for (int k = 0; k < 160; ++k) own[k * 256] = window[k];
}
