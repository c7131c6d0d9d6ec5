// The vector type of this target, and the functions computed on it.
#pragma once

#include "../kernels.h"

#define COREVOICE_INLINE inline __attribute__((always_inline))
#define COREVOICE_UNROLL _Pragma("GCC unroll 64")

namespace corevoice::COREVOICE_TARGET {

constexpr int kLanes = COREVOICE_LANES;
using Vec = float __attribute__((vector_size(kLanes * 4)));
using IntVec = int __attribute__((vector_size(kLanes * 4)));
typedef float UnalignedVec __attribute__((vector_size(kLanes * 4), aligned(4)));

COREVOICE_INLINE Vec load(const float* from) { return *reinterpret_cast<const UnalignedVec*>(from); }
COREVOICE_INLINE void store(float* to, Vec value) { *reinterpret_cast<UnalignedVec*>(to) = value; }
COREVOICE_INLINE Vec splat(float value) { return value - Vec{}; }
COREVOICE_INLINE void prefetch_l1(const void* address) { __builtin_prefetch(address, 0, 3); }
COREVOICE_INLINE void prefetch_l2(const void* address) { __builtin_prefetch(address, 0, 2); }

constexpr Index min(Index a, Index b) { return a < b ? a : b; }
constexpr Index max(Index a, Index b) { return a > b ? a : b; }
constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

COREVOICE_INLINE float sum_lanes(Vec v) {
  float sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) sum += v[lane];
  return sum;
}

// Combines all lanes, by halves.
template <class V, class Combine>
COREVOICE_INLINE auto across_lanes(V v, Combine combine) {
  if constexpr (sizeof v == 64) {
    return across_lanes(combine(__builtin_shufflevector(v, v, 0, 1, 2, 3, 4, 5, 6, 7), __builtin_shufflevector(v, v, 8, 9, 10, 11, 12, 13, 14, 15)), combine);
  } else if constexpr (sizeof v == 32) {
    return across_lanes(combine(__builtin_shufflevector(v, v, 0, 1, 2, 3), __builtin_shufflevector(v, v, 4, 5, 6, 7)), combine);
  } else {
    v = combine(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return combine(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
  }
}

template <class V>
COREVOICE_INLINE auto total_of(V v) { return across_lanes(v, [](auto a, auto b) { return a + b; }); }

// Each round interleaves the first half of the vectors with the second.
COREVOICE_INLINE void transpose_square(Vec (&square)[kLanes]) {
  COREVOICE_UNROLL for (int size = 1; size < kLanes; size *= 2) {
    Vec mixed[kLanes];
    COREVOICE_UNROLL for (int i = 0; i < kLanes / 2; ++i) {
      const Vec a = square[i], b = square[i + kLanes / 2];
#if COREVOICE_LANES == 16
      mixed[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      mixed[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
#elif COREVOICE_LANES == 8
      mixed[2 * i] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * i + 1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
#else
      mixed[2 * i] = __builtin_shufflevector(a, b, 0, 4, 1, 5);
      mixed[2 * i + 1] = __builtin_shufflevector(a, b, 2, 6, 3, 7);
#endif
    }
    COREVOICE_UNROLL for (int i = 0; i < kLanes; ++i) square[i] = mixed[i];
  }
}

// Adding 1.5 * 2^23 pushes the fraction out of a float and leaves the integer in its low bits.
constexpr float kRounder = 12582912.f;

// sin²(πx) for |x| < 2^22, by a fit on one period that is exact to fp32's rounding.
COREVOICE_INLINE Vec sin_pi_squared(Vec x) {
  const Vec r = x - ((x + kRounder) - kRounder), z = r * r;
  return z * (9.86960426f + z * (-32.4696621f + z * (42.7269204f + z * (-30.0984803f + z * (13.0367969f + z * -3.33572875f)))));
}

// 2^x for |x| < 126, to 2 parts in 10^7. A NaN stays a NaN.
COREVOICE_INLINE Vec two_to_the(Vec x) {
  using Bits = unsigned __attribute__((vector_size(kLanes * 4)));
  const Vec rounded = x + (kRounder + 127), r = x - (rounded - (kRounder + 127));
  const Vec power = 1.f + r * (0.69314698f + r * (0.24022242f + r * (0.05550733f + r * (0.00967151f + r * 0.00132647f))));
  return power * (Vec)((Bits)rounded << 23);
}

// e^x, with x held to [-87, 87]. A NaN stays a NaN.
COREVOICE_INLINE Vec exp(Vec x) {
  x = x < -87.f ? splat(-87.f) : x;
  x = x > 87.f ? splat(87.f) : x;
  const Vec rounded = x * 1.44269504f + kRounder, n = rounded - kRounder;
  const Vec r = (x - n * 0.693359375f) + n * 2.12194440e-4f;  // ln 2 in two parts; the first product is exact
  const Vec tail = 0.5f + r * (0.16666577f + r * (0.041666465f + r * (0.00836317557f + r * 0.0013933643f)));
  const Vec two_to_n = (Vec)((((IntVec)rounded + 127) & 0xff) << 23);
  return (1.f + r + r * r * tail) * two_to_n;
}

COREVOICE_INLINE Vec sigmoid(Vec x) { return 1.f / (1.f + exp(-x)); }
COREVOICE_INLINE Vec tanh(Vec x) { return 2.f * sigmoid(x + x) - 1.f; }

// GELU, with erfc by formula 7.1.26 of Abramowitz and Stegun, which errs by at most 1.5e-7.
COREVOICE_INLINE Vec erf_gelu(Vec x) {
  const Vec size = x < 0 ? -x : x, t = 1.f / (1.f + 0.231641888f * size), power = -0.72134752f * x * x;
  const Vec half_erfc = t * (0.127414796f + t * (-0.142248368f + t * (0.710706871f + t * (-0.726576014f + t * 0.530702715f))));
  return (x < 0 ? Vec{} : x) - size * half_erfc * two_to_the(power < -80.f ? splat(-80.f) : power);
}

// The tanh form of GELU.
COREVOICE_INLINE Vec gelu(Vec x) { return x * sigmoid(1.59576912f * (x + 0.044715f * x * x * x)); }

// Calls body(index, thread) for each index below `count`.
template <class Body>
void parallel(Workers& workers, Index count, Body body) {
  workers.run(
      int(count), [](void* context, int index, int thread) { (*static_cast<Body*>(context))(index, thread); }, &body);
}

}  // namespace corevoice::COREVOICE_TARGET
