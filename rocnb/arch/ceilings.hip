// Kernels that each keep one unit of the GPU as busy as it can be. They build as HIP and as CUDA.
//
// Each is named after its ceiling, and takes blocks of kThreads. It repeats its work `rounds`
// times, and reports in `*work` the bytes or operations of one thread in one round. A GPU that
// lacks a unit has no kernel for it.

constexpr int kThreads = 256;

#ifndef __CUDA_ARCH__
#define memcpy __builtin_memcpy
#define fma __builtin_fma
#endif

#define CEILING(name)                                                               \
  extern "C" __global__ __launch_bounds__(kThreads) void name(                      \
      const Quad* __restrict__ data, unsigned mask, float* work, unsigned rounds)
#define REPEAT(index, count) _Pragma("unroll") for (int index = 0; index < count; ++index)
#define ROUNDS _Pragma("unroll 1") for (unsigned round = 0; round < rounds; ++round)

struct alignas(16) Quad {
  unsigned x, y, z, w;
};

template <class T>
__device__ __forceinline__ unsigned folded(const T& value) {
  unsigned words[sizeof(T) / 4], all = 0;
  memcpy(words, &value, sizeof words);
  REPEAT(i, sizeof(T) / 4) all ^= words[i];
  return all;
}

// The compiler cannot know that no result is this one, so it must work them all out.
__device__ __forceinline__ void report(unsigned result, float done, float* work) {
  if (result == 0x12345679 || (blockIdx.x == 0 && threadIdx.x == 0)) *work = done;
  if (result == 0x12345679) work[1] = result;
}

template <class T>
__device__ __forceinline__ T operand(const Quad* data, int which) {
  return reinterpret_cast<const T*>(data)[threadIdx.x + which * kThreads];
}

// Memory. `mask` sets how much is read over and over, and so which level holds it.

constexpr int kStreamed = 8;  // loads in a round

template <bool kPastL1>
__device__ __forceinline__ void stream(const Quad* data, unsigned at, unsigned step, unsigned mask,
                                     unsigned rounds, float* work) {
  unsigned result = 0;
  ROUNDS {
    Quad got[kStreamed];
    REPEAT(i, kStreamed) {
      const Quad* from = data + ((at += step) & mask);
#ifdef __CUDA_ARCH__
      // NVIDIA's L1 is large enough to hold much of what fits in L2.
      if (kPastL1)
        asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(got[i].x), "=r"(got[i].y), "=r"(got[i].z), "=r"(got[i].w)
                     : "l"(from));
      else
#endif
        got[i] = *from;
    }
    REPEAT(i, kStreamed) result ^= folded(got[i]);
  }
  report(result, kStreamed * sizeof(Quad), work);
}

// Each block reads the piece after the last one's, so a line comes again only after all the others.
CEILING(HBMBw) {
  const unsigned first = blockIdx.x * rounds * kStreamed;
  stream<true>(data, first * kThreads + threadIdx.x, kThreads, mask, rounds, work);
}

// Blocks start far apart, so that none finds another's lines in L1.
CEILING(L2Bw) {
  const unsigned first = blockIdx.x * 2654435761u >> 16;
  stream<true>(data, first * kThreads + threadIdx.x, kThreads, mask, rounds, work);
}

// The step is not known here, or the compiler would load each address only once.
CEILING(L1Bw) { stream<false>(data, threadIdx.x, blockDim.x + 64, mask, rounds, work); }

CEILING(LDSBw) {
  constexpr int kLoads = 4;
  __shared__ Quad tile[kLoads][kThreads];
  REPEAT(i, kLoads) tile[i][threadIdx.x] = operand<Quad>(data, i);
  __syncthreads();
  unsigned result = 0, at = threadIdx.x;
  ROUNDS {
    at = (at + blockDim.x / 4) % kThreads;
    REPEAT(i, kLoads) result ^= folded(tile[i][at]);
  }
  report(result, kLoads * sizeof(Quad), work);
}

// Arithmetic: independent chains of one instruction, which does `operations` in each thread.

template <class In, class Sum, int kChains, int kSteps, class Step>
__device__ __forceinline__ void chains(const Quad* data, unsigned rounds, float operations,
                                       float* work, Step step) {
  const In a = operand<In>(data, 0), b = operand<In>(data, 1);
  Sum sums[kChains];
  REPEAT(i, kChains) sums[i] = operand<Sum>(data, i);
  ROUNDS REPEAT(n, kSteps) REPEAT(i, kChains) sums[i] = step(a, b, sums[i]);
  report(folded(sums), kSteps * kChains * operations, work);
}

#define VECTOR(name, T, lanes, ...)                                                         \
  CEILING(name) {                                                                           \
    chains<T, T, 8, 64>(data, rounds, 2 * lanes, work, [](T a, T b, T c) { __VA_ARGS__; }); \
  }

VECTOR(FP64Flops, double, 1, return fma(a, b, c))

#ifdef __CUDA_ARCH__

VECTOR(FP32Flops, float, 1, return fmaf(a, b, c))
VECTOR(FP16Flops, unsigned, 2, asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
       return c)

#if __CUDA_ARCH__ == 900

// Four warps multiply 64 rows in their registers by 128 columns in shared memory, 32 bytes deep.
#define EIGHT(n)                                                                          \
  "+r"(d[n]), "+r"(d[n + 1]), "+r"(d[n + 2]), "+r"(d[n + 3]), "+r"(d[n + 4]), "+r"(d[n + 5]), \
      "+r"(d[n + 6]), "+r"(d[n + 7])
#define SUMS                                                                                   \
  "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24," \
  "%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47," \
  "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}"
#define MATRIX(name, depth, types, scales)                                                       \
  CEILING(name) {                                                                                \
    constexpr int kSteps = 32;                                                                   \
    __shared__ __align__(128) Quad tile[kThreads];                                               \
    const Quad a = tile[threadIdx.x] = operand<Quad>(data, 0);                                   \
    asm volatile("fence.proxy.async;" ::: "memory");                                             \
    __syncthreads();                                                                             \
    const unsigned long long layout = 8ull << 16 | 16ull << 32; /* strides, in 16 bytes */       \
    const unsigned long long b = (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | layout;       \
    unsigned d[64] = {};                                                                         \
    ROUNDS {                                                                                     \
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");                                    \
      REPEAT(n, kSteps)                                                                          \
      asm volatile("wgmma.mma_async.sync.aligned.m64n128k" #depth "." types " " SUMS             \
                   ", {%64,%65,%66,%67}, %68, 1" scales ";"                                      \
                   : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48),  \
                     EIGHT(56)                                                                   \
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));                            \
      asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::       \
                       : "memory");                                                              \
    }                                                                                            \
    report(folded(d), kSteps * 2.0f * 64 * 128 * depth / 128, work);                             \
  }

MATRIX(MFMATF32Flops, 8, "f32.tf32.tf32", ", 1, 1")
MATRIX(MFMAF16Flops, 16, "f32.f16.f16", ", 1, 1, 0")
MATRIX(MFMABF16Flops, 16, "f32.bf16.bf16", ", 1, 1, 0")
MATRIX(MFMAF8Flops, 32, "f32.e4m3.e4m3", ", 1, 1")
MATRIX(MFMAI8Ops, 32, "s32.s8.s8", "")

#endif
#else

template <class T, int kCount>
using Many = T __attribute__((ext_vector_type(kCount)));
using Half = _Float16;
using Float2 = Many<float, 2>;
using Half2 = Many<Half, 2>;

VECTOR(FP32Flops, Float2, 2, return __builtin_elementwise_fma(a, b, c))
VECTOR(FP16Flops, Half2, 2, return __builtin_elementwise_fma(a, b, c))

#ifdef __GFX9__
constexpr int kLanes = 64;
#else
constexpr int kLanes = 32;
#endif

// A wave multiplies `size` by `size` results, `depth` deep. Each lane holds `count` of `T`.
#define MATRIX(name, size, depth, T, count, Result, instruction, ...)                         \
  CEILING(name) {                                                                             \
    using In = Many<T, count>;                                                                \
    using Sum = Many<Result, size * size / kLanes>;                                           \
    chains<In, Sum, 4, 8>(data, rounds, 2.0f * size * size * depth / kLanes, work,            \
                          [](In a, In b, Sum c) {                                             \
                            return __builtin_amdgcn_##instruction(__VA_ARGS__);               \
                          });                                                                 \
  }

#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
MATRIX(MFMAF64Flops, 16, 4, double, 1, double, mfma_f64_16x16x4f64, a[0], b[0], c, 0, 0, 0)
MATRIX(MFMAF32Flops, 32, 2, float, 1, float, mfma_f32_32x32x2f32, a[0], b[0], c, 0, 0, 0)
#endif
#if defined(__gfx90a__) || defined(__gfx942__)
MATRIX(MFMAF16Flops, 32, 8, Half, 4, float, mfma_f32_32x32x8f16, a, b, c, 0, 0, 0)
MATRIX(MFMABF16Flops, 32, 8, short, 4, float, mfma_f32_32x32x8bf16_1k, a, b, c, 0, 0, 0)
#endif
#if defined(__gfx90a__)
MATRIX(MFMAI8Ops, 32, 8, int, 1, int, mfma_i32_32x32x8i8, a[0], b[0], c, 0, 0, 0)
#elif defined(__gfx942__)
MATRIX(MFMATF32Flops, 32, 4, float, 2, float, mfma_f32_32x32x4_xf32, a, b, c, 0, 0, 0)
MATRIX(MFMAF8Flops, 32, 16, long, 1, float, mfma_f32_32x32x16_fp8_fp8, a[0], b[0], c, 0, 0, 0)
MATRIX(MFMAI8Ops, 32, 16, long, 1, int, mfma_i32_32x32x16_i8, a[0], b[0], c, 0, 0, 0)
#elif defined(__gfx950__)
MATRIX(MFMAF16Flops, 32, 16, Half, 8, float, mfma_f32_32x32x16_f16, a, b, c, 0, 0, 0)
MATRIX(MFMABF16Flops, 32, 16, __bf16, 8, float, mfma_f32_32x32x16_bf16, a, b, c, 0, 0, 0)
MATRIX(MFMAI8Ops, 32, 32, int, 4, int, mfma_i32_32x32x32_i8, a, b, c, 0, 0, 0)
// The first two numbers are the operands' formats.
MATRIX(MFMAF8Flops, 32, 64, int, 8, float, mfma_scale_f32_32x32x64_f8f6f4, a, b, c, 0, 0, 0, 0, 0, 0)
MATRIX(MFMAF4Flops, 32, 64, int, 8, float, mfma_scale_f32_32x32x64_f8f6f4, a, b, c, 4, 4, 0, 0, 0, 0)
#elif defined(__GFX11__)
MATRIX(MFMAF16Flops, 16, 16, Half, 16, float, wmma_f32_16x16x16_f16_w32, a, b, c)
MATRIX(MFMABF16Flops, 16, 16, short, 16, float, wmma_f32_16x16x16_bf16_w32, a, b, c)
MATRIX(MFMAI8Ops, 16, 16, int, 4, int, wmma_i32_16x16x16_iu8_w32, true, a, true, b, c, false)
#elif defined(__gfx1200__) || defined(__gfx1201__)
MATRIX(MFMAF16Flops, 16, 16, Half, 8, float, wmma_f32_16x16x16_f16_w32_gfx12, a, b, c)
MATRIX(MFMABF16Flops, 16, 16, short, 8, float, wmma_f32_16x16x16_bf16_w32_gfx12, a, b, c)
MATRIX(MFMAF8Flops, 16, 16, int, 2, float, wmma_f32_16x16x16_fp8_fp8_w32_gfx12, a, b, c)
MATRIX(MFMAI8Ops, 16, 16, int, 2, int, wmma_i32_16x16x16_iu8_w32_gfx12, true, a, true, b, c, false)
#endif

#endif
