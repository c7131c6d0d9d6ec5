// The matrix product under every convolution.
#pragma once

#include "int16.h"
#include "int8.h"

namespace corevoice::COREVOICE_TARGET {

// Sums held in registers: 24 of 32 on AVX-512 and NEON, 12 of 16 elsewhere. Either is enough to
// cover the latency of two multiply-add units and leaves registers for the operands.
constexpr int kTileRows = COREVOICE_TILE_ROWS;
constexpr int kTileVecs = COREVOICE_TILE_VECS;
constexpr Index kTileColumns = kTileVecs * kLanes;

enum class Products { fp32, int16, int8 };

// Memory to pull into the L2 cache, a little at each step of a product.
struct Upcoming {
  const float* data = nullptr;
  Index floats = 0;
};

struct TileJob {
  const float* a;
  Index a_panel_stride;
  const float* weights;
  Index depth;
  const float* start;  // sums to continue from, or null; laid out like `out`
  float* out;
  Index out_panel_stride;
  const float *row_steps, *column_steps;  // what one unit of an integer is worth
  const uint32_t* column_sums;
  const char* ahead[2];
  Index ahead_step[2];
};

// The inner loop takes this many inputs a turn, and prefetches enough weights to keep up over four row tiles.
constexpr int kInputsPerTurn = 8;
constexpr int kPrefetchesPerTurn = max(kTileColumns, kPanel) / 8;

// sums += weights * value. The instruction is spelled out to hold each sum in its register: left alone,
// GCC 12 reorders the unrolled steps, spills, and adds a move for every five multiply-adds.
template <int Vecs>
COREVOICE_INLINE void add_products(Vec (&sums)[Vecs], const Vec (&weights)[Vecs], const float& value,
                                   [[maybe_unused]] bool even_row) {
#if COREVOICE_LANES == 16
  // AVX-512 can broadcast from memory within the multiply-add, which trades an instruction for a load. Doing so
  // on every second row balances the two: 91 Gflop/s on a Skylake core, against 85 on none and 80 on all.
  if (even_row) {
    COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v)
      asm volatile("vfmadd231ps %2%{1to16%}, %1, %0" : "+v"(sums[v]) : "v"(weights[v]), "m"(value));
    return;
  }
#endif
  const float held = value;
  COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) {
#if defined(__aarch64__)
    asm volatile("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(sums[v]) : "w"(weights[v]), "w"(held));  // needs no broadcast
#elif COREVOICE_LANES >= 8
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sums[v]) : "v"(weights[v]), "v"(splat(held)));
#else
    sums[v] += held * weights[v];
#if defined(__x86_64__)
    asm volatile("" : "+x"(sums[v]));
#endif
#endif
  }
}

// The same for words of two int16s, with integer sums in the floats' place.
template <int Vecs>
COREVOICE_INLINE void add_pair_products(Vec (&sums)[Vecs], const Vec (&weights)[Vecs], const float& pair) {
#if defined(__AVX2__)
  Vec inputs;
  asm volatile("vbroadcastss %1, %0" : "=v"(inputs) : "m"(pair));  // a plain load, which vpbroadcastd is not on Zen
#else
  const Vec inputs = (Vec)(Words{} + read<uint32_t>(&pair));
#endif
#if COREVOICE_LANES == 8 && !defined(__AVXVNNI__)
  if constexpr (Vecs == 2) {  // both products before either sum is 4 % faster on Zen 3
    Vec products;
    asm volatile("vpmaddwd %4, %2, %3\n\tvpmaddwd %5, %2, %2\n\tvpaddd %3, %0, %0\n\tvpaddd %2, %1, %1"
                 : "+&x"(sums[0]), "+&x"(sums[1]), "+&x"(inputs), "=&x"(products) : "x"(weights[0]), "x"(weights[1]));
    return;
  }
#endif
  COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) add_int16_products(sums[v], weights[v], inputs);
}

template <Products P, int Rows, int Vecs>
void multiply_tile(TileJob& job) {
  const auto column = [](int vec, Index panel_stride) {
    return vec * kLanes / kPanel * panel_stride + vec * kLanes % kPanel;
  };
  const Index out_stride = job.out_panel_stride, weight_stride = job.depth * kPanel;
  Vec sums[Rows][Vecs];
  COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) {
    Vec first{};
    if constexpr (P == Products::int8) first = (Vec)int8_starting_sums(read<Words>(job.column_sums + v * kLanes));
    COREVOICE_UNROLL for (int r = 0; r < Rows; ++r)
      sums[r][v] = job.start && P == Products::fp32 ? load(job.start + r * kPanel + column(v, out_stride)) : first;
  }

  const float *a = job.a, *weights = job.weights;
  const char *first = job.ahead[0], *second = job.ahead[1];
  const Index first_step = job.ahead_step[0], second_step = job.ahead_step[1];
  const Index a_skip = job.a_panel_stride - kPanel;
  for (Index panels = job.depth / kPanel; panels > 0; --panels, a += a_skip) {
    const float* const panel_end = a + kPanel;
    _Pragma("GCC unroll 1") do {
      COREVOICE_UNROLL for (int i = 0; i < kPrefetchesPerTurn; ++i) prefetch_l2(first + i * first_step);
      prefetch_l2(second);
      first += kPrefetchesPerTurn * first_step;
      second += second_step;
      COREVOICE_UNROLL for (int k = 0; k < kInputsPerTurn; ++k) {
        Vec w[Vecs];
        COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) w[v] = load(weights + k * kPanel + column(v, weight_stride));
        COREVOICE_UNROLL for (int r = 0; r < Rows; ++r) {
          const float& value = a[r * kPanel + k];
          if constexpr (P == Products::int8) add_int8_products(sums[r], w, value);
          else if constexpr (P == Products::int16) add_pair_products(sums[r], w, value);
          else add_products(sums[r], w, value, r % 2 == 0);
        }
      }
      a += kInputsPerTurn;
      weights += kInputsPerTurn * kPanel;
    } while (a != panel_end);
  }
  job.ahead[0] = first;
  job.ahead[1] = second;

  float* const out = job.out;
  const float *const start = job.start, *const row_steps = job.row_steps, *const column_steps = job.column_steps;
  COREVOICE_UNROLL for (int r = 0; r < Rows; ++r)
    COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) {
      const Index at = r * kPanel + column(v, out_stride);
      Vec sum = sums[r][v];
      if constexpr (P == Products::int8) sum = (Vec)finished_sum((Words)sum);
      if constexpr (P != Products::fp32) {
        sum = __builtin_convertvector((IntVec)sum, Vec) * load(column_steps + v * kLanes);
        sum = sum * row_steps[r] + (start ? load(start + at) : Vec{});
      }
      store(out + at, sum);
    }
}

// Picks the tile that fits the rows and columns left at an edge.
template <Products P, int Rows = kTileRows, int Vecs = kTileVecs>
COREVOICE_INLINE void multiply_edge(TileJob& job, Index rows, Index columns) {
  if constexpr (Vecs * kLanes > kPanel) {
    if (columns < Vecs * kLanes) return multiply_edge<P, Rows, Vecs - kPanel / kLanes>(job, rows, columns);
  }
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_edge<P, Rows - 1, Vecs>(job, rows, columns);
  }
  multiply_tile<P, Rows, Vecs>(job);
}

// Columns [first, last) of a packed weight matrix.
struct Weights {
  const float* data;
  Index depth, columns;
  Index first, last;
  const float* steps = nullptr;  // of each column, if `depth` counts words of integers
  bool in_cache = false;
  const uint32_t* column_sums = nullptr;  // of each slab, if those are int8

  static Weights of(const Convolution& conv, Index first, Index last) {
    const Index depth = conv.column_sums ? conv.channels_in / 4 : conv.weight_steps ? int16_words(conv.channels_in) : conv.channels_in;
    return {conv.weights, depth, conv.channels_out, first, last, conv.weight_steps, false, conv.column_sums};
  }

  Index slab_depth() const { return column_sums ? kInt8SlabChannels / 4 : kSlab; }
  const float* slab(Index input, Index column) const {
    return data + input * columns + column / kPanel * min(slab_depth(), depth - input) * kPanel + column % kPanel;
  }
  Weights advanced(Index matrices) const {
    Weights later = *this;
    later.data += matrices * depth * columns;
    if (steps) later.steps += matrices * columns;
    if (column_sums) later.column_sums += matrices * (depth / slab_depth()) * columns;
    return later;
  }
};

// out = start + a · weights, where `start` is null or laid out like `out`, whose column 0 is weights.first.
// Weights are fetched one step ahead, running on into the matrix that follows; `also` is fetched alongside,
// or in their place if they are in the cache already.
// Each sum runs over its inputs in order, so the result does not depend on how the work was divided.
// With integer weights `a` holds words too, and `row_steps` has each row's step.
inline void multiply(Panels a, const float* row_steps, Index rows, Weights weights, const float* start, Panels out,
                     Upcoming also = {}) {
  constexpr Index kStride = max(kTileColumns, kPanel);
  const Index row_tiles = ceil_div(rows, kTileRows);
  const Index turns = row_tiles * ceil_div(weights.last - weights.first, kTileColumns) * weights.depth / kInputsPerTurn;
  TileJob job{};
  job.a_panel_stride = a.panel_stride;
  job.out_panel_stride = out.panel_stride;
  job.ahead[0] = job.ahead[1] = reinterpret_cast<const char*>(also.data ? also.data : a.data);
  const Index first_floats = weights.in_cache ? also.floats : (weights.last - weights.first) * weights.depth;
  job.ahead_step[0] = min(64, ceil_div(first_floats * 4, turns * kPrefetchesPerTurn));
  job.ahead_step[1] = weights.in_cache ? 0 : min(64, ceil_div(also.floats * 4, turns));

  const Index slab = weights.slab_depth();
  for (Index input = 0; input < weights.depth; input += slab, start = out.data) {
    job.depth = min(slab, weights.depth - input);
    for (Index column = weights.first; column < weights.last; column += kTileColumns) {
      job.weights = weights.slab(input, column);
      if (column % kPanel == 0 && !weights.in_cache) {
        const float* next = column + kStride < weights.last ? weights.slab(input, column + kStride)
                            : input + slab < weights.depth  ? weights.slab(input + slab, weights.first)
                                                            : weights.advanced(1).slab(0, weights.first);
        job.ahead[0] = reinterpret_cast<const char*>(next);
      }
      for (Index row = 0; row < rows; row += kTileRows) {
        job.a = a.at(row, input);
        job.out = out.at(row, column - weights.first);
        job.start = start ? start + (job.out - out.data) : nullptr;
        if (!weights.steps) {
          multiply_edge<Products::fp32>(job, rows - row, weights.last - column);
          continue;
        }
        job.row_steps = row_steps + row;
        job.column_steps = weights.steps + column;
        if (weights.column_sums) {
          job.column_sums = weights.column_sums + input / slab * weights.columns + column;
          multiply_edge<Products::int8>(job, rows - row, weights.last - column);
        } else {
          multiply_edge<Products::int16>(job, rows - row, weights.last - column);
        }
      }
    }
  }
}

}  // namespace corevoice::COREVOICE_TARGET
