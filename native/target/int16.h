// Products of 16-bit integers, which x86 makes twice as many of in an instruction as it does of floats.
//
// Each row of inputs, and each column of weights, is scaled to a length of at most kLongestRow. By Cauchy and
// Schwarz no sum of products can then overflow 32 bits. Two values share a word, which takes a float's place
// in every layout: channel c of an even panel in its low half, and channel c of the next panel in its high half.
#pragma once

#include "narrow.h"
#include "panels.h"

namespace corevoice::COREVOICE_TARGET {

constexpr float kLongestRow = 32000;  // rounding n values adds at most √n / 2, and a sum of two rows twice that

// To each lane of `sum`, which holds an integer, adds the products of the low halves and of the high halves.
// The instructions are spelled out for the same reason as in add_products: GCC 12 spills the sums.
COREVOICE_INLINE void add_int16_products(Vec& sum, Vec weights, Vec inputs) {
#if defined(__AVX512VNNI__)
  asm volatile("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(weights), "v"(inputs));
#elif defined(__AVXVNNI__)
  asm volatile("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(weights), "x"(inputs));
#elif defined(__AVX2__)
  Vec products;
  asm volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sum), "=&v"(products) : "v"(weights), "v"(inputs));
#elif defined(__SSE2__)
  asm volatile("pmaddwd %2, %1\n\tpaddd %1, %0" : "+x"(sum), "+&x"(inputs) : "x"(weights));
#else
  const Words a = (Words)weights, b = (Words)inputs;
  const IntVec low = ((IntVec)(a << 16) >> 16) * ((IntVec)(b << 16) >> 16), high = ((IntVec)a >> 16) * ((IntVec)b >> 16);
  sum = (Vec)((Words)sum + (Words)low + (Words)high);
#endif
}

// The step that brings a row with these sums of squares, lane by lane, to kLongestRow. A NaN stays a NaN.
COREVOICE_INLINE float step_for(Vec squares) {
  using Four = float __attribute__((vector_size(16)));
  Four four = read<Four>(&squares);
  COREVOICE_UNROLL for (int part = 1; part < kLanes / 4; ++part) four += read<Four>(reinterpret_cast<const Four*>(&squares) + part);
  four += __builtin_shufflevector(four, four, 2, 3, 0, 1);
  return __builtin_sqrtf(four[0] + four[1] + 1e-30f) * (1 / kLongestRow);
}

// One row of a Panels, as the words that stand for it.
class RowOfFloats {
 public:
  COREVOICE_INLINE RowOfFloats(Panels x, Index row, Index channels)
      : first_(x.at(row, 0)), panel_stride_(x.panel_stride), panels_(channels / kPanel) {}

  COREVOICE_INLINE Vec squares() const {
    constexpr int kVecs = kPanel / kLanes;
    Vec sums[kVecs] = {};
    for (Index panel = 0; panel < panels_; ++panel)
      COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) {
        const Vec value = load(first_ + panel * panel_stride_ + v * kLanes);
        sums[v] += value * value;
      }
    COREVOICE_UNROLL for (int v = 1; v < kVecs; ++v) sums[0] += sums[v];
    return sums[0];
  }

  // From panels 2 * pair and the next, if there is one.
  COREVOICE_INLINE Words words(Index pair, Index lane, float per_step) const {
    const float* const from = first_ + 2 * pair * panel_stride_ + lane;
    const Words low = (Words)(load(from) * per_step + kRounder) & 0xffff;
    return 2 * pair + 1 == panels_ ? low : low | (Words)(load(from + panel_stride_) * per_step + kRounder) << 16;
  }

 private:
  const float* first_;
  Index panel_stride_, panels_;
};

// `words` may be `x`.
inline void round_rows(Panels x, Index rows, Index channels, Panels words, float* steps) {
  for (Index top = 0; top < rows; top += kGroup) {
    const Index end = min(rows, top + kGroup);
    for (Index row = top; row < end; ++row) steps[row] = step_for(RowOfFloats(x, row, channels).squares());
    for (Index row = top; row < end; ++row) {
      const RowOfFloats floats(x, row, channels);
      const float per_step = 1 / steps[row];
      float* to = words.at(row, 0);
      for (Index pair = 0; pair < int16_words(channels) / kPanel; ++pair, to += words.panel_stride)
        COREVOICE_UNROLL for (Index lane = 0; lane < kPanel; lane += kLanes) write(to + lane, floats.words(pair, lane, per_step));
    }
  }
}

// Complex rows: the sum of the two parts, then each, `apart` words from one another. They share a step, so the sum is exact.
inline void round_complex_rows(Panels re, Panels im, Index rows, Index channels, Panels words, Index apart, float* steps) {
  for (Index top = 0; top < rows; top += kGroup) {
    const Index end = min(rows, top + kGroup);
    for (Index row = top; row < end; ++row)
      steps[row] = step_for(2.f * (RowOfFloats(re, row, channels).squares() + RowOfFloats(im, row, channels).squares()));
    for (Index row = top; row < end; ++row) {
      const RowOfFloats real(re, row, channels), imaginary(im, row, channels);
      const float per_step = 1 / steps[row];
      float* to = words.at(row, 0);
      for (Index pair = 0; pair < int16_words(channels) / kPanel; ++pair, to += words.panel_stride)
        COREVOICE_UNROLL for (Index lane = 0; lane < kPanel; lane += kLanes) {
          const Words a = real.words(pair, lane, per_step), b = imaginary.words(pair, lane, per_step);
          write(to + lane, (Shorts)a + (Shorts)b);
          write(to + apart + lane, a);
          write(to + 2 * apart + lane, b);
        }
    }
  }
}

}  // namespace corevoice::COREVOICE_TARGET
