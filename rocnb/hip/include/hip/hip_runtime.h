// The part of HIP's device language that small kernels use, for machines with no ROCm.
// Transcendental functions are the hardware's single-precision approximations.
#pragma once

#include <cstdint>

using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#define ROCNB_BOUNDS(threads, waves, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) ROCNB_BOUNDS(__VA_ARGS__, 1, 1)

#define ROCNB_INLINE __device__ __forceinline__

// Indices

#define ROCNB_INDEX(name, read)                              \
  struct rocnb_##name {                                      \
    static ROCNB_INLINE unsigned get_x() { return read(x); } \
    static ROCNB_INLINE unsigned get_y() { return read(y); } \
    static ROCNB_INLINE unsigned get_z() { return read(z); } \
    __declspec(property(get = get_x)) unsigned x;            \
    __declspec(property(get = get_y)) unsigned y;            \
    __declspec(property(get = get_z)) unsigned z;            \
  };                                                         \
  extern const __device__ __attribute__((weak)) rocnb_##name name;
#define ROCNB_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define ROCNB_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define ROCNB_THREADS(axis) __builtin_amdgcn_workgroup_size_##axis()
#define ROCNB_BLOCKS(axis) (__builtin_amdgcn_grid_size_##axis() / ROCNB_THREADS(axis))
ROCNB_INDEX(threadIdx, ROCNB_THREAD)
ROCNB_INDEX(blockIdx, ROCNB_BLOCK)
ROCNB_INDEX(blockDim, ROCNB_THREADS)
ROCNB_INDEX(gridDim, ROCNB_BLOCKS)

#ifdef __GFX9__
constexpr int warpSize = 64;
#else
constexpr int warpSize = 32;
#endif

// Synchronisation

ROCNB_INLINE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
ROCNB_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
ROCNB_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }

// Vectors

template <class T>
struct alignas(2 * sizeof(T)) rocnb_vector2 {
  T x, y;
};
template <class T>
struct rocnb_vector3 {
  T x, y, z;
};
template <class T>
struct alignas(4 * sizeof(T)) rocnb_vector4 {
  T x, y, z, w;
};

#define ROCNB_VECTORS(name, T)                                             \
  using name##2 = rocnb_vector2<T>;                                        \
  using name##3 = rocnb_vector3<T>;                                        \
  using name##4 = rocnb_vector4<T>;                                        \
  ROCNB_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  ROCNB_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  ROCNB_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
ROCNB_VECTORS(char, char)
ROCNB_VECTORS(uchar, unsigned char)
ROCNB_VECTORS(short, short)
ROCNB_VECTORS(ushort, unsigned short)
ROCNB_VECTORS(int, int)
ROCNB_VECTORS(uint, unsigned)
ROCNB_VECTORS(long, long)
ROCNB_VECTORS(ulong, unsigned long)
ROCNB_VECTORS(float, float)
ROCNB_VECTORS(double, double)

#define ROCNB_ELEMENTWISE(op, N, ...)                                                       \
  template <class T>                                                                        \
  ROCNB_INLINE rocnb_vector##N<T> operator op(rocnb_vector##N<T> a, rocnb_vector##N<T> b) { \
    return {__VA_ARGS__};                                                                   \
  }                                                                                         \
  template <class T>                                                                        \
  ROCNB_INLINE rocnb_vector##N<T>& operator op## =                                          \
      (rocnb_vector##N<T> & a, rocnb_vector##N<T> b) {                                      \
    return a = a op b;                                                                      \
  }
#define ROCNB_OPERATOR(op)                                              \
  ROCNB_ELEMENTWISE(op, 2, T(a.x op b.x), T(a.y op b.y))                \
  ROCNB_ELEMENTWISE(op, 3, T(a.x op b.x), T(a.y op b.y), T(a.z op b.z)) \
  ROCNB_ELEMENTWISE(op, 4, T(a.x op b.x), T(a.y op b.y), T(a.z op b.z), T(a.w op b.w))
ROCNB_OPERATOR(+)
ROCNB_OPERATOR(-)
ROCNB_OPERATOR(*)
ROCNB_OPERATOR(/)

// Arithmetic

#define ROCNB_SINGLE(name)                                               \
  ROCNB_INLINE float name##f(float x) { return __builtin_##name##f(x); } \
  ROCNB_INLINE float name(float x) { return __builtin_##name##f(x); }    \
  __device__ double name(double x) = delete;
#define ROCNB_UNARY(name)                                                \
  ROCNB_INLINE float name##f(float x) { return __builtin_##name##f(x); } \
  ROCNB_INLINE float name(float x) { return __builtin_##name##f(x); }    \
  ROCNB_INLINE double name(double x) { return __builtin_##name(x); }
#define ROCNB_BINARY(name)                                                           \
  ROCNB_INLINE float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  ROCNB_INLINE float name(float x, float y) { return __builtin_##name##f(x, y); }    \
  ROCNB_INLINE double name(double x, double y) { return __builtin_##name(x, y); }
ROCNB_SINGLE(exp)
ROCNB_SINGLE(exp2)
ROCNB_SINGLE(log)
ROCNB_SINGLE(log2)
ROCNB_SINGLE(log10)
ROCNB_SINGLE(sin)
ROCNB_SINGLE(cos)
ROCNB_UNARY(sqrt)
ROCNB_UNARY(fabs)
ROCNB_UNARY(floor)
ROCNB_UNARY(ceil)
ROCNB_UNARY(trunc)
ROCNB_UNARY(round)
ROCNB_UNARY(rint)
ROCNB_BINARY(fmin)
ROCNB_BINARY(fmax)
ROCNB_BINARY(copysign)

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

ROCNB_INLINE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
ROCNB_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
ROCNB_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
ROCNB_INLINE float rsqrtf(float x) { return 1.0f / sqrtf(x); }
ROCNB_INLINE float tanhf(float x) {
  return fabsf(x) < 0.01f ? x - x * x * x / 3.0f : 1.0f - 2.0f / (expf(2.0f * x) + 1.0f);
}
ROCNB_INLINE float powf(float x, float y) {
  if (y == 0.0f || x == 1.0f) return 1.0f;
  const float size = exp2f(y * log2f(fabsf(x)));
  if (truncf(y) != y) return x < 0.0f ? NAN : size;
  return truncf(y / 2) * 2 == y ? size : copysignf(size, x);
}
ROCNB_INLINE float __expf(float x) { return expf(x); }
ROCNB_INLINE float __logf(float x) { return logf(x); }
ROCNB_INLINE float __sinf(float x) { return sinf(x); }
ROCNB_INLINE float __cosf(float x) { return cosf(x); }
ROCNB_INLINE int abs(int x) { return __builtin_abs(x); }
ROCNB_INLINE long abs(long x) { return __builtin_labs(x); }
ROCNB_INLINE float abs(float x) { return fabs(x); }
ROCNB_INLINE double abs(double x) { return fabs(x); }
ROCNB_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
ROCNB_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
ROCNB_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
ROCNB_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }

template <class A, class B>
ROCNB_INLINE auto min(A a, B b) {
  return b < a || a != a ? b : a;
}
template <class A, class B>
ROCNB_INLINE auto max(A a, B b) {
  return a < b || a != a ? b : a;
}

// Atomics

#define ROCNB_ATOMIC(name, operation)                                    \
  template <class T, class V>                                            \
  ROCNB_INLINE T name(T* address, V value) {                             \
    return __hip_atomic_##operation(address, T(value), __ATOMIC_RELAXED, \
                                    __HIP_MEMORY_SCOPE_AGENT);           \
  }
ROCNB_ATOMIC(atomicAdd, fetch_add)
ROCNB_ATOMIC(atomicSub, fetch_sub)
ROCNB_ATOMIC(atomicMin, fetch_min)
ROCNB_ATOMIC(atomicMax, fetch_max)
ROCNB_ATOMIC(atomicAnd, fetch_and)
ROCNB_ATOMIC(atomicOr, fetch_or)
ROCNB_ATOMIC(atomicXor, fetch_xor)
ROCNB_ATOMIC(atomicExch, exchange)

template <class T, class E, class V>
ROCNB_INLINE T atomicCAS(T* address, E expected, V value) {
  T seen = expected;
  __hip_atomic_compare_exchange_strong(address, &seen, T(value), __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_AGENT);
  return seen;
}

// Exchanges within a wave

ROCNB_INLINE int __lane_id() {
  return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

template <class T>
ROCNB_INLINE T __shfl(T value, int lane, int width = warpSize) {
  const int source = (__lane_id() & ~(width - 1)) + (lane & (width - 1));
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(4 * source, word);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}
template <class T>
ROCNB_INLINE T __shfl_down(T value, unsigned delta, int width = warpSize) {
  const int own = __lane_id() & (width - 1);
  return __shfl(value, own + int(delta) < width ? own + delta : own, width);
}
template <class T>
ROCNB_INLINE T __shfl_up(T value, unsigned delta, int width = warpSize) {
  const int own = __lane_id() & (width - 1);
  return __shfl(value, own >= int(delta) ? own - delta : own, width);
}
template <class T>
ROCNB_INLINE T __shfl_xor(T value, int mask, int width = warpSize) {
  const int own = __lane_id(), other = own ^ mask;
  return __shfl(value, other < ((own + width) & ~(width - 1)) ? other : own);
}
ROCNB_INLINE unsigned long long __ballot(int vote) { return __builtin_amdgcn_ballot_w64(vote); }
ROCNB_INLINE int __any(int vote) { return __ballot(vote) != 0; }
ROCNB_INLINE int __all(int vote) { return __ballot(!vote) == 0; }

#include "rocnb_narrow.h"
