// Products of bytes for the FFT tiles: twice as many in an instruction again as int16's, and about 45 dB coarser.
//
// Four values share a word: channel c of four panels in a row. Inputs are stored 128 too high, so a sum starts too low by
// 128 times its column's sum. As in quantise.h, the low halves of a slab's words are at most 181 long as a vector, and so
// are the high halves, so that a CPU without a dot-product instruction can keep each sum in 16 bits.
#pragma once

#include "panels.h"
#include "quantise.h"

namespace corevoice::COREVOICE_TARGET {

constexpr float kLongestSlabHalf = 177;  // rounding 64 values adds at most 4

// `column_sums` has the sum of each half of a slab's weights, in 16 bits.
COREVOICE_INLINE Words int8_starting_sums(Words column_sums) {
  if constexpr (kSumsInShorts) return (Words)(Shorts{} - ((Shorts)column_sums << 7));
  return (Words)((((IntVec)(column_sums << 16) >> 16) + ((IntVec)column_sums >> 16)) * -128);
}

// To each lane of `sums`, which hold integers, adds the products of a word of inputs and a word of weights.
template <int Vecs>
COREVOICE_INLINE void add_int8_products(Vec (&sums)[Vecs], const Vec (&weights)[Vecs], const float& word) {
#if defined(__AVX2__)
  Words inputs;
  asm volatile("vbroadcastss %1, %0" : "=v"(inputs) : "m"(word));
#else
  const Words inputs = Words{} + read<uint32_t>(&word);
#endif
#if defined(__AVX512VNNI__)
  COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) asm volatile("vpdpbusd %2, %1, %0" : "+v"(sums[v]) : "v"(inputs), "v"(weights[v]));
#elif defined(__AVXVNNI__)
  COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) asm volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums[v]) : "x"(inputs), "x"(weights[v]));
#else
#if defined(__AVX2__)
  if constexpr (Vecs == 2) {
    Words products;
    asm volatile("vpmaddubsw %4, %2, %3\n\tvpmaddubsw %5, %2, %2\n\tvpaddw %3, %0, %0\n\tvpaddw %2, %1, %1"
                 : "+&v"(sums[0]), "+&v"(sums[1]), "+&v"(inputs), "=&v"(products) : "v"(weights[0]), "v"(weights[1]));
    return;
  }
#endif
  COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) sums[v] = (Vec)add_byte_products((Words)sums[v], inputs, (Words)weights[v]);
#endif
}

// The step for one row, of which fetch(panel, lane) reads a vector. A NaN stays a NaN.
template <class Fetch>
COREVOICE_INLINE float int8_step(Fetch fetch, Index panels) {
  Vec peaks[2] = {};
  float longest = 0, all = 0;
  for (Index first = 0; first < panels; first += kInt8SlabChannels / kPanel) {
    Vec squares[2] = {};
    COREVOICE_UNROLL for (Index panel = 0; panel < kInt8SlabChannels / kPanel; ++panel)
      COREVOICE_UNROLL for (Index lane = 0; lane < kPanel; lane += kLanes) {
        const Vec value = fetch(first + panel, lane);
        const Index half = panel / 2 % 2;
        peaks[half] = larger(peaks[half], size_of(value));
        squares[half] += value * value;
      }
    const float low = total_of(squares[0]), high = total_of(squares[1]);
    longest = larger(longest, larger(low, high));
    all += low + high;
  }
  const float peak = across_lanes(larger(peaks[0], peaks[1]), [](auto a, auto b) { return larger(a, b); });
  return larger(larger(peak * (1 / 127.f), __builtin_sqrtf(longest) * (1 / kLongestSlabHalf)), kLeastScale) + 0.f * all;
}

// Rounds the rows of `x` or, with `Sum`, those of x + y. Both are grouped alike.
template <bool Sum>
void round_rows_to_int8(Panels x, Panels y, Index rows, Index channels, Panels words, float* steps) {
  constexpr Index kPanelStride = kGroup * kPanel;
  const Index panels = channels / kPanel, apart = y.data - x.data;
  const auto reader = [&](Index row) {
    return [first = x.at(row, 0), apart](Index panel, Index lane) __attribute__((always_inline)) {
      const float* const at = first + panel * kPanelStride + lane;
      return Sum ? load(at) + load(at + apart) : load(at);
    };
  };
  for (Index top = 0; top < rows; top += kGroup) {
    const Index end = min(rows, top + kGroup);
    for (Index row = top; row < end; ++row) steps[row] = int8_step(reader(row), panels);
    for (Index row = top; row < end; ++row) {
      const auto fetch = reader(row);
      const float per_step = 1 / steps[row];
      float* to = words.at(row, 0);
      for (Index panel = 0; panel < panels; panel += 4, to += kPanelStride)
        COREVOICE_UNROLL for (Index lane = 0; lane < kPanel; lane += kLanes) {
          // Each float's bits are kRounder's plus its byte. What is left of kRounder's after the shifts is taken off first.
          Words bytes = Words{} - (Words)splat(kRounder) * 0x01010101;
          COREVOICE_UNROLL for (int byte = 0; byte < 4; ++byte)
            bytes += (Words)(fetch(panel + byte, lane) * per_step + (kRounder + 128)) << 8 * byte;
          write(to + lane, bytes);
        }
    }
  }
}

}  // namespace corevoice::COREVOICE_TARGET
