// Writes down what CUPTI tells a subscriber about this program, as JSON lines that
// tests/support/cuda/cupti_replay.py plays back. The named fields are read through NVIDIA's headers.
//
//   nvcc -arch=native -lineinfo record.cu -lcupti -lcuda && ./a.out | gzip -9n > recorded.jsonl.gz
#include <cupti.h>
#include <cupti_pcsampling.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

__device__ __noinline__ float follow(const float* x, int at) {
  return x[at * 33 % (1 << 22)];  // FAR
}

__device__ float twice(float value) {
  return 2 * value;  // INLINED
}

template <int kSteps>
__global__ void chase(float* x) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int step = 0; step < kSteps; ++step) sum += twice(follow(x, at + step));  // CALLER
  x[at] = sum;
}

extern "C" __global__ void shapes(float* x, int at) {
  __shared__ float fixed[64];
  float local[100];
  for (int i = 0; i < 100; ++i) local[i] = x[i];
  fixed[threadIdx.x] = local[at];
  __syncthreads();
  x[threadIdx.x] = fixed[at];
}

extern "C" __global__ void only_in_graph(float* x) { x[blockIdx.x * 256 + threadIdx.x] += 1; }

namespace {

std::string hex(const void* data, size_t bytes) {
  std::string text(2 * bytes + 1, 0);
  for (size_t i = 0; i < bytes; ++i) sprintf(&text[2 * i], "%02x", ((const uint8_t*)data)[i]);
  return text;
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain != CUPTI_CB_DOMAIN_RESOURCE) {
    const auto& call = *(const CUpti_CallbackData*)data;
    printf("[\"call\", %d, %d, \"%s\", %d, %u, %d]\n", domain, id, call.functionName,
           call.callbackSite, call.correlationId,
           call.callbackSite && domain == 1 ? *(int*)call.functionReturnValue : 0);
    return;
  }
  unsigned module_id = 0;
  if (id == CUPTI_CBID_RESOURCE_MODULE_PROFILED) {
    static std::set<unsigned> written;
    const auto& module =
        *(const CUpti_ModuleResourceData*)((const CUpti_ResourceData*)data)->resourceDescriptor;
    CUpti_GetCubinCrcParams crc{sizeof crc, module.cubinSize, module.pCubin};
    cuptiGetCubinCrc(&crc);
    if (written.insert(module_id = module.moduleId).second)
      printf("[\"module\", %u, %lu, \"%s\"]\n", module_id, crc.cubinCrc,
             hex(module.pCubin, module.cubinSize).c_str());
  }
  printf("[\"resource\", %d, %u]\n", id, module_id);
}

void on_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t bytes) {
  for (CUpti_Activity* record = nullptr; !cuptiActivityGetNextRecord(buffer, bytes, &record);) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& k = *(CUpti_ActivityKernel9*)record;
      printf(
          "[\"record\", %d, %u, \"%s\", {\"start_ns\": %lu, \"end_ns\": %lu, \"name\": \"%s\", "
          "\"name_at\": %zu, \"end_at\": %zu, \"registers\": %d}]\n",
          k.kind, k.correlationId, hex(&k, sizeof k).c_str(), k.start, k.end, k.name,
          offsetof(CUpti_ActivityKernel9, name), offsetof(CUpti_ActivityKernel9, end),
          k.registersPerThread);
    } else {  // a memset's times and id lie where a copy's do
      const auto& c = *(CUpti_ActivityMemcpy5*)record;
      printf("[\"record\", %d, %u, \"%s\", {\"start_ns\": %lu, \"end_ns\": %lu}]\n", c.kind,
             c.correlationId, hex(&c, sizeof(CUpti_ActivityMemset4)).c_str(), c.start, c.end);
    }
  }
}

CUpti_PCSamplingData samples{sizeof samples, 4096};

void enable_sampling(CUcontext context) {
  CUpti_PCSamplingEnableParams enable{sizeof enable, nullptr, context};
  cuptiPCSamplingEnable(&enable);
  size_t count;
  CUpti_PCSamplingGetNumStallReasonsParams how_many{sizeof how_many, nullptr, context, &count};
  cuptiPCSamplingGetNumStallReasons(&how_many);
  std::vector<uint32_t> indices(count);
  std::vector<char*> names(count);
  for (char*& name : names) name = new char[CUPTI_STALL_REASON_STRING_SIZE];
  CUpti_PCSamplingGetStallReasonsParams all{sizeof all, 0, context, count, &indices[0], &names[0]};
  cuptiPCSamplingGetStallReasons(&all);
  for (size_t i = 0; i < count; ++i) printf("[\"reason\", %u, \"%s\"]\n", indices[i], names[i]);
  samples.pPcData = new CUpti_PCSamplingPCData[samples.collectNumPcs]{};
  for (size_t i = 0; i < samples.collectNumPcs; ++i)
    samples.pPcData[i].stallReason = new CUpti_PCSamplingStallReason[count];
  CUpti_PCSamplingConfigurationInfo set[] = {
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON}};
  set[0].attributeData.samplingPeriodData.samplingPeriod = 12;
  set[1].attributeData.samplingDataBufferData.samplingDataBuffer = &samples;
  set[2].attributeData.enableStartStopControlData.enableStartStopControl = 1;
  set[3].attributeData.stallReasonData = {count, &indices[0]};
  CUpti_PCSamplingConfigurationInfoParams configure{sizeof configure, nullptr, context, 4, set};
  cuptiPCSamplingSetConfigurationAttribute(&configure);
}

// A step's records and samples follow its calls.
template <typename Body>
void step(const char* name, CUcontext context, Body body) {
  CUpti_PCSamplingStartParams start{sizeof start, nullptr, context};
  CUpti_PCSamplingStopParams stop{sizeof stop, nullptr, context};
  CUpti_PCSamplingGetDataParams more{sizeof more, nullptr, context, &samples};
  cuptiPCSamplingStart(&start);
  printf("[\"step\", \"%s\"]\n", name);
  body();
  cudaDeviceSynchronize();
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cuptiPCSamplingStop(&stop);
  printf("[\"total\", %lu]\n", samples.totalSamples - samples.nonUsrKernelsTotalSamples);
  for (; samples.totalNumPcs; cuptiPCSamplingGetData(&more)) {
    for (size_t i = 0; i < samples.totalNumPcs; ++i) {
      const CUpti_PCSamplingPCData& pc = samples.pPcData[i];
      printf("[\"pc\", %lu, \"%s\", %lu, \"%s\"]\n", pc.cubinCrc, pc.functionName, pc.pcOffset,
             hex(pc.stallReason, pc.stallReasonCount * sizeof *pc.stallReason).c_str());
    }
  }
}

}  // namespace

int main() {
  float *x, host[1000] = {};
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  CUcontext context;
  cudaMalloc(&x, 4 << 22);
  cudaStreamCreate(&stream);
  cuCtxGetCurrent(&context);

  CUpti_SubscriberHandle subscriber;
  uint32_t null_stream;
  cuptiSubscribe(&subscriber, on_callback, nullptr);
  cuptiGetStreamIdEx(context, nullptr, 0, &null_stream);
  printf("[\"null_stream\", %u]\n", null_stream);
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* bytes, size_t* most) {
        *buffer = (uint8_t*)malloc(*bytes = 1 << 20);
        *most = 0;
      },
      on_buffer);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET})
    cuptiActivityEnable(kind);
  enable_sampling(context);
  for (const auto domain :
       {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_RESOURCE})
    cuptiEnableDomain(1, subscriber, domain);

  step("copies", context, [&] {
    cudaMemset(x, 0, 4 << 22);
    cudaMemcpy(x, host, 4000, cudaMemcpyHostToDevice);
    cudaMemcpy(host, x, 2000, cudaMemcpyDeviceToHost);
    cudaMemcpyAsync(x + 1000, x, 1000, cudaMemcpyDeviceToDevice, stream);
  });
  step("chase", context, [&] {
    for (int i = 0; i < 3; ++i) chase<8><<<4096, 256>>>(x);
  });
  step("shapes", context, [&] { shapes<<<dim3(5, 6, 7), dim3(8, 4, 2), 1024, stream>>>(x, 3); });
  step("refused", context, [&] { shapes<<<1, 64, 1 << 20>>>(x, 3); });
  step("capture", context, [&] {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    chase<8><<<4096, 256, 0, stream>>>(x);
    only_in_graph<<<16384, 256, 0, stream>>>(x);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  });
  step("graph", context, [&] {
    for (int i = 0; i < 2; ++i) cudaGraphLaunch(runnable, stream);
  });
  cuptiUnsubscribe(subscriber);
}
