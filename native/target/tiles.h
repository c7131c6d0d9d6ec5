// Transforms that turn a short convolution into few products. Vectors run across channels, so the
// butterflies need no shuffles. corevoice/kernels/tiles.py transforms the weights to match.
//
// A tile reads kPoints rows and yields kPoints + 1 - taps. Its spectrum has kPoints slots: first
// kReal real points, one product each, then the real and imaginary parts of complex points,
// three products a pair.
#pragma once

#include "simd.h"

namespace corevoice::COREVOICE_TARGET {

// Toom-Cook at the points 0, 1, -1, 2, -2, 1/2, -1/2 and infinity.
struct Winograd8 {
  static constexpr int kPoints = 8, kReal = 8;

  static COREVOICE_INLINE void forward(const Vec* x, Vec* s) {
    s[0] = (x[0] - x[6]) + 5.25f * (x[4] - x[2]);
    s[7] = (x[7] - x[1]) + 5.25f * (x[3] - x[5]);
    const Vec even[] = {x[2] + x[6] - 4.25f * x[4], x[6] + 0.25f * x[2] - 1.25f * x[4], x[6] + 4.f * x[2] - 5.f * x[4]};
    const Vec odd[] = {x[1] + x[5] - 4.25f * x[3], 0.5f * x[1] - 2.5f * x[3] + 2.f * x[5],
                       2.f * x[1] - 2.5f * x[3] + 0.5f * x[5]};
    COREVOICE_UNROLL for (int pair = 0; pair < 3; ++pair) {
      s[1 + 2 * pair] = even[pair] + odd[pair];
      s[2 + 2 * pair] = even[pair] - odd[pair];
    }
  }

  // The weights' transform, for up to three taps. `last` is the highest tap that there is.
  static COREVOICE_INLINE void weights(Vec w0, Vec w1, Vec w2, Vec last, Vec* s) {
    s[0] = w0;
    s[7] = last;
    const Vec even[] = {(w0 + w2) * (-2.f / 9), (w0 + 4.f * w2) * (1.f / 90), (w0 + 0.25f * w2) * (32.f / 45)};
    constexpr float odd[] = {-2.f / 9, 1.f / 45, 16.f / 45};
    COREVOICE_UNROLL for (int pair = 0; pair < 3; ++pair) {
      s[1 + 2 * pair] = even[pair] + odd[pair] * w1;
      s[2 + 2 * pair] = even[pair] - odd[pair] * w1;
    }
  }

  static COREVOICE_INLINE void inverse(const Vec* s, Vec* y, Index outputs) {
    const Vec even[] = {s[1] + s[2], s[3] + s[4], s[5] + s[6]}, odd[] = {s[1] - s[2], s[3] - s[4], s[5] - s[6]};
    COREVOICE_UNROLL for (int i = 0; i < 7; ++i) {
      const Vec* pairs = i % 2 ? odd : even;
      y[i] = pairs[0] + float(1 << i) * pairs[1] + 1.f / float(1 << i) * pairs[2];
    }
    y[0] += s[0];
    y[outputs - 1] += s[7];
  }
};

// cos(2πk/n) by its series, at compile time.
constexpr double cos_turns(int k, int n) {
  const double angle = 6.283185307179586 * k / n;
  double term = 1, sum = 1;
  for (int i = 1; i < 16; ++i) sum += term *= -angle * angle / ((2 * i - 1) * (2 * i));
  return sum;
}

// A real FFT of N points, as [bin 0, bin N/2, re 1, im 1, re 2, ...], and its transpose.
template <int N>
struct RealFft {
  template <int Stride>
  static COREVOICE_INLINE void forward(const Vec* x, Vec* s) {
    if constexpr (N == 2) {
      s[0] = x[0] + x[Stride];
      s[1] = x[0] - x[Stride];
    } else {
      Vec even[N / 2], odd[N / 2];
      RealFft<N / 2>::template forward<2 * Stride>(x, even);
      RealFft<N / 2>::template forward<2 * Stride>(x + Stride, odd);
      s[0] = even[0] + odd[0];
      s[1] = even[0] - odd[0];
      s[N / 2] = even[1];
      s[N / 2 + 1] = -odd[1];
      join<1>(even, odd, s);
    }
  }

  template <int Stride>
  static COREVOICE_INLINE void transposed(const Vec* s, Vec* x) {
    if constexpr (N == 2) {
      x[0] = s[0] + s[1];
      x[Stride] = s[0] - s[1];
    } else {
      Vec even[N / 2], odd[N / 2];
      even[0] = s[0] + s[1];
      odd[0] = s[0] - s[1];
      even[1] = s[N / 2];
      odd[1] = -s[N / 2 + 1];
      split<1>(s, even, odd);
      RealFft<N / 2>::template transposed<2 * Stride>(even, x);
      RealFft<N / 2>::template transposed<2 * Stride>(odd, x + Stride);
    }
  }

 private:
  // Taking the cosine out of the twiddle makes the butterfly six multiply-adds.
  template <int K>
  static COREVOICE_INLINE void join(const Vec* even, const Vec* odd, Vec* s) {
    if constexpr (K < N / 4) {
      constexpr float cosine = cos_turns(K, N), tangent = cos_turns(N / 4 - K, N) / cos_turns(K, N);
      const Vec re = odd[2 * K] + tangent * odd[2 * K + 1], im = odd[2 * K + 1] - tangent * odd[2 * K];
      s[2 * K] = even[2 * K] + cosine * re;
      s[2 * K + 1] = even[2 * K + 1] + cosine * im;
      s[N - 2 * K] = even[2 * K] - cosine * re;
      s[N - 2 * K + 1] = cosine * im - even[2 * K + 1];
      join<K + 1>(even, odd, s);
    }
  }

  template <int K>
  static COREVOICE_INLINE void split(const Vec* s, Vec* even, Vec* odd) {
    if constexpr (K < N / 4) {
      constexpr float cosine = cos_turns(K, N), sine = cos_turns(N / 4 - K, N);
      const Vec re = s[2 * K] - s[N - 2 * K], im = s[2 * K + 1] + s[N - 2 * K + 1];
      even[2 * K] = s[2 * K] + s[N - 2 * K];
      even[2 * K + 1] = s[2 * K + 1] - s[N - 2 * K + 1];
      odd[2 * K] = cosine * re - sine * im;
      odd[2 * K + 1] = cosine * im + sine * re;
      split<K + 1>(s, even, odd);
    }
  }
};

// A circular convolution of the middle N rows. The output just beyond each end of its valid range is
// wrong by a single tap, so one more product at each end buys one more output.
template <int N>
struct Fourier {
  static constexpr int kPoints = N + 2, kReal = 4;

  static COREVOICE_INLINE void forward(const Vec* x, Vec* s) {
    s[0] = x[0] - x[N];
    s[1] = x[N + 1] - x[1];
    RealFft<N>::template forward<1>(x + 1, s + 2);
  }

  static COREVOICE_INLINE void inverse(const Vec* s, Vec* y, Index outputs) {
    RealFft<N>::template transposed<1>(s + 2, y + 1);
    y[0] = y[N] + s[0];
    y[outputs - 1] += s[1];
  }
};

}  // namespace corevoice::COREVOICE_TARGET
