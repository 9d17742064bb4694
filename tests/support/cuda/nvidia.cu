// What the contract tests do to an NVIDIA GPU, through the runtime API.
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>

#define EACH_KERNEL(X) X(Z, 0) X(A, 1) X(B, 2) X(C, 3) X(D, 4) X(E, 5) X(F, 6) X(G, 7)

#define DEFINE(name, number)                \
  extern "C" __global__ void name(int* p) { \
    int next = p[threadIdx.x] & 255;        \
    p[threadIdx.x] = p[next] + number;      \
  }
EACH_KERNEL(DEFINE)

// Runs until the host sets the flag.
extern "C" __global__ void spin(volatile int* flag) {
  while (!*flag) {
  }
}

namespace {

int* memory() {
  static int* const allocated = [] {
    int* pointer = nullptr;
    cudaMalloc(&pointer, 256 * sizeof(int));
    return pointer;
  }();
  return allocated;
}

int* flag;

}  // namespace

extern "C" {

int launch(char kernel, int groups, cudaStream_t stream) {
#define LAUNCH(name, number) \
  if (kernel == #name[0]) name<<<groups, 256, 0, stream>>>(memory());
  EACH_KERNEL(LAUNCH)
  return cudaGetLastError();
}

int synchronize() { return cudaDeviceSynchronize(); }

int reset() { return cudaDeviceReset(); }

int create_stream(cudaStream_t* stream) { return cudaStreamCreate(stream); }

int allocate(void** device, size_t bytes) { return cudaMalloc(device, bytes); }

int copy(void* to, const void* from, size_t bytes) {
  return cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}

int begin_capture(cudaStream_t stream) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
}

int end_capture(cudaStream_t stream, cudaGraphExec_t* runnable) {
  cudaGraph_t graph;
  if (const int error = cudaStreamEndCapture(stream, &graph)) return error;
  return cudaGraphInstantiateWithFlags(runnable, graph, 0);
}

int replay(cudaGraphExec_t runnable, cudaStream_t stream) {
  return cudaGraphLaunch(runnable, stream);
}

int start_spinning() {
  if (!flag) cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped);
  *flag = 0;
  spin<<<1, 1>>>(flag);
  return cudaGetLastError();
}

int stop_spinning() { return !(*flag = 1); }

int stop_profiler() { return cudaProfilerStop(); }

int start_profiler() { return cudaProfilerStart(); }
}
