// Half and bfloat16, for machines with no ROCm. HIP's classes are the compiler's own types here.
#pragma once

using __half = _Float16;
using half = _Float16;
using __half2 = _Float16 __attribute__((ext_vector_type(2)));
using half2 = __half2;

// What half and bfloat16 share. `word` is the type as it is spelt inside a function's name.
#define ROCNB_NARROW_BINARY(T, T2, name, op)                 \
  ROCNB_INLINE T __h##name(T a, T b) { return a op b; }      \
  ROCNB_INLINE T2 __h##name##2(T2 a, T2 b) { return a op b; }
#define ROCNB_NARROW_TEST(T, name, op) \
  ROCNB_INLINE bool __h##name(T a, T b) { return a op b; }
#define ROCNB_NARROW_UNARY(T, T2, name)                               \
  ROCNB_INLINE T h##name(T x) { return T(name##f(float(x))); }        \
  ROCNB_INLINE T2 h2##name(T2 x) { return {h##name(x.x), h##name(x.y)}; }
#define ROCNB_NARROW(T, T2, word)                                                             \
  ROCNB_INLINE float __##word##2float(T x) { return x; }                                      \
  ROCNB_INLINE T __float2##word(float x) { return T(x); }                                     \
  ROCNB_INLINE T __float2##word##_rn(float x) { return T(x); }                                \
  ROCNB_INLINE T __double2##word(double x) { return T(x); }                                   \
  ROCNB_INLINE T __int2##word##_rn(int x) { return T(x); }                                    \
  ROCNB_INLINE T2 make_##word##2(T x, T y) { return {x, y}; }                                 \
  ROCNB_INLINE T2 __halves2##word##2(T x, T y) { return {x, y}; }                             \
  ROCNB_INLINE T2 __##word##2##word##2(T x) { return {x, x}; }                                \
  ROCNB_INLINE T2 __float2##word##2_rn(float x) { return {T(x), T(x)}; }                      \
  ROCNB_INLINE T2 __floats2##word##2_rn(float x, float y) { return {T(x), T(y)}; }            \
  ROCNB_INLINE T2 __float22##word##2_rn(float2 v) { return {T(v.x), T(v.y)}; }                \
  ROCNB_INLINE float2 __##word##22float2(T2 v) { return {float(v.x), float(v.y)}; }           \
  ROCNB_INLINE T __low2##word(T2 v) { return v.x; }                                           \
  ROCNB_INLINE T __high2##word(T2 v) { return v.y; }                                          \
  ROCNB_INLINE float __low2float(T2 v) { return v.x; }                                        \
  ROCNB_INLINE float __high2float(T2 v) { return v.y; }                                       \
  ROCNB_INLINE uint16_t __##word##_as_ushort(T x) { return __builtin_bit_cast(uint16_t, x); } \
  ROCNB_INLINE T __ushort_as_##word(uint16_t x) { return __builtin_bit_cast(T, x); }          \
  ROCNB_INLINE T __hfma(T a, T b, T c) { return a * b + c; }                                  \
  ROCNB_INLINE T2 __hfma2(T2 a, T2 b, T2 c) { return a * b + c; }                             \
  ROCNB_INLINE T __hneg(T x) { return -x; }                                                   \
  ROCNB_INLINE T __habs(T x) { return T(fabsf(x)); }                                          \
  ROCNB_INLINE T __hmax(T a, T b) { return max(a, b); }                                       \
  ROCNB_INLINE T __hmin(T a, T b) { return min(a, b); }                                       \
  ROCNB_NARROW_BINARY(T, T2, add, +)                                                          \
  ROCNB_NARROW_BINARY(T, T2, sub, -)                                                          \
  ROCNB_NARROW_BINARY(T, T2, mul, *)                                                          \
  ROCNB_NARROW_BINARY(T, T2, div, /)                                                          \
  ROCNB_NARROW_TEST(T, eq, ==)                                                                \
  ROCNB_NARROW_TEST(T, ne, !=)                                                                \
  ROCNB_NARROW_TEST(T, lt, <)                                                                 \
  ROCNB_NARROW_TEST(T, le, <=)                                                                \
  ROCNB_NARROW_TEST(T, gt, >)                                                                 \
  ROCNB_NARROW_TEST(T, ge, >=)                                                                \
  ROCNB_NARROW_UNARY(T, T2, exp)                                                              \
  ROCNB_NARROW_UNARY(T, T2, exp2)                                                             \
  ROCNB_NARROW_UNARY(T, T2, log)                                                              \
  ROCNB_NARROW_UNARY(T, T2, sqrt)                                                             \
  ROCNB_NARROW_UNARY(T, T2, rsqrt)

ROCNB_NARROW(__half, __half2, half)

using __hip_bfloat16 = __bf16;
using hip_bfloat16 = __bf16;
using __hip_bfloat162 = __bf16 __attribute__((ext_vector_type(2)));
ROCNB_NARROW(__hip_bfloat16, __hip_bfloat162, bfloat16)
