// The int7 format: one scale for a whole row, so that a product is one long integer sum.
//
// A row of weights or of inputs is first rotated, which leaves their product as it was and spreads any outlier over
// the row. It is then rounded to at most 63 in size, so that x86 can add two products in 16 bits. As in quantise.h,
// each half of a block is at most 181 long.
#pragma once

#include "linear_panels.h"

namespace corevoice::COREVOICE_TARGET {

constexpr Index kRun = 16;  // inputs that the rotation moves together; the same for every instruction set
constexpr Index kInt7Words = kInt7Block / 4;
constexpr float kLongestInt7Half = 177;  // rounding 64 values adds at most 4

struct Int7Block {
  uint32_t words[kInt7Words];  // signed bytes, in the order of int7's weights
  uint32_t start;              // of the block's sums, if they have 16 bits; else the first block has the row's
  float scale;                 // in a row's first block
};

// Signs for the rotation. Without them, a row's mean would gather in its first values.
struct Signs {
  alignas(64) float values[kInt7Signs];

  constexpr Signs() : values() {
    uint32_t state = 1;
    for (float& value : values) {
      state = state * 1664525u + 1013904223u;
      value = state >> 31 ? -1.f : 1.f;
    }
  }
};
constexpr Signs kSigns;

// Butterflies among `Radix` values that lie `stride` apart. `fetch` reads the row.
template <int Radix, class Fetch>
COREVOICE_INLINE void hadamard_pass(Index size, Index stride, Fetch fetch, float* out) {
  for (Index group = 0; group < size; group += Radix * stride)
    for (Index at = group; at < group + stride; at += kLanes) {
      Vec v[Radix];
      COREVOICE_UNROLL for (int i = 0; i < Radix; ++i) v[i] = fetch(at + i * stride);
      COREVOICE_UNROLL for (int step = 1; step < Radix; step *= 2)
        COREVOICE_UNROLL for (int i = 0; i < Radix; ++i) {
          if (i & step) continue;
          const Vec sum = v[i] + v[i + step];
          v[i + step] = v[i] - v[i + step];
          v[i] = sum;
        }
      COREVOICE_UNROLL for (int i = 0; i < Radix; ++i) store(out + at + i * stride, v[i]);
    }
}

// The runs that one Walsh-Hadamard transform mixes: the largest power of 2 that divides their number.
constexpr Index mixed_runs(Index size) { return (size / kRun) & -(size / kRun); }

// Leaves the row sqrt(mixed_runs) times too long. `out` may be `x`.
inline void rotate_row(const float* x, Index size, float* out) {
  hadamard_pass<8>(size, kRun, [=](Index at) { return load(x + at) * load(kSigns.values + (at & (kInt7Signs - 1))); }, out);
  const auto so_far = [=](Index at) { return load(out + at); };
  const Index whole = kRun * mixed_runs(size);
  Index stride = 8 * kRun;
  for (; 8 * stride <= whole; stride *= 8) hadamard_pass<8>(size, stride, so_far, out);
  if (4 * stride == whole) hadamard_pass<4>(size, stride, so_far, out);
  if (2 * stride == whole) hadamard_pass<2>(size, stride, so_far, out);
}

inline float int7_step(const float* x, Index size) {
  Vec peaks[2] = {};
  float longest = 0, all = 0;
  for (const float* const end = x + size; x != end; x += kInt7Block) {
    Vec squares[2] = {};
    COREVOICE_UNROLL for (Index at = 0; at < kInt7Block; at += kLanes) {
      const Vec value = load(x + at);
      const Index half = at / (kInt7Block / 2);
      peaks[half] = larger(peaks[half], size_of(value));
      squares[half] += value * value;
    }
    const float first = total_of(squares[0]), second = total_of(squares[1]);
    longest = larger(longest, larger(first, second));
    all += first + second;
  }
  const float peak = across_lanes(larger(peaks[0], peaks[1]), [](auto a, auto b) { return larger(a, b); });
  const float step = larger(larger(peak * (1 / 63.f), __builtin_sqrtf(longest) * (1 / kLongestInt7Half)), kLeastScale);
  return step + 0.f * all;  // a NaN stays a NaN
}

// The integers nearest to `steps`.
COREVOICE_INLINE Words rounded(Vec steps) { return (Words)(steps + kRounder) - (Words)splat(kRounder); }

// Rounds a row into blocks that lie `stride` apart. `x` may be `scratch`.
inline void quantise_int7_row(const float* x, Index size, float* scratch, Int7Block* first, Index stride) {
  rotate_row(x, size, scratch);
  const float step = int7_step(scratch, size), inverse = 1 / step;
  Words all{};
  Int7Block* block = first;
  for (const float* values = scratch; values != scratch + size; values += kInt7Block, block += stride) {
    Words halves[2] = {};
    COREVOICE_UNROLL for (Index word = 0; word < kInt7Words; word += kLanes) {
      Words bytes{};
      COREVOICE_UNROLL for (int byte = 0; byte < 4; ++byte) {
        const Words value = rounded(load(values + byte * kInt7Words + word) * inverse);
        bytes |= (value & 0xff) << 8 * byte;
        halves[byte / 2] += value;
      }
      write(block->words + word, bytes);
    }
    if constexpr (kSumsInShorts) block->start = starting_sum(total_of(halves[0]), total_of(halves[1]));
    else all += halves[0] + halves[1];
  }
  if constexpr (!kSumsInShorts) first->start = starting_sum(total_of(all), 0);
  first->scale = step;
}

inline void quantise_int7_weights(const Quantisation& job, Workers& workers) {
  const Index size = job.inputs, blocks = size / kInt7Block;
  workers.reserve(0, size + blocks * sizeof(Int7Block) / 4, 0);
  parallel(workers, job.panels, [&](Index panel, int thread) {
    uint8_t* const out = job.out + panel * panel_bytes(Format::int7, size);
    float* const scratch = workers.scratch(thread);
    Int7Block* const row = reinterpret_cast<Int7Block*>(scratch + size);
    for (Index column = 0; column < kLinearPanel; ++column) {
      quantise_int7_row(job.weights + (panel * kLinearPanel + column) * size, size, scratch, row, 1);
      write(out + 4 * column, row->scale / float(mixed_runs(size)));  // for the length that both rotations add
      for (Index word = 0; word < size / 4; ++word)
        write(out + 4 * (kLinearPanel * (1 + word) + column), row[word / kInt7Words].words[word % kInt7Words] ^ 0x80808080);
    }
  });
}

// sums += weights · word. AVX-512 can broadcast from memory within the product. As add_products says, that is best on
// every second row: by 7 % on Zen 5. Zen 4, which takes two cycles over a vector, is 9 % faster with it on every row.
template <int Vecs>
COREVOICE_INLINE void add_word_products(Words (&sums)[Vecs], const Words (&weights)[Vecs], const uint32_t& word,
                                        [[maybe_unused]] bool from_memory) {
#if defined(__AVX512VNNI__)
  if (from_memory) {
    COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v)
      asm volatile("vpdpbusd %2%{1to16%}, %1, %0" : "+v"(sums[v]) : "v"(weights[v]), "m"(word));
    return;
  }
#endif
  Words inputs = spread(word);
#if defined(__AVX2__)
  // With 16 registers, the compiler would move sums from one to another.
  if constexpr (kSumsInShorts && Vecs == 2) {
    Words products;
    asm volatile("vpmaddubsw %3, %4, %2\n\tvpmaddubsw %3, %5, %3\n\tvpaddw %2, %0, %0\n\tvpaddw %3, %1, %1"
                 : "+v"(sums[0]), "+v"(sums[1]), "=&v"(products), "+&v"(inputs)
                 : "v"(weights[0]), "v"(weights[1]));
    return;
  }
#endif
  COREVOICE_UNROLL for (int v = 0; v < Vecs; ++v) {
    sums[v] = add_byte_products(sums[v], weights[v], inputs);
    pin(sums[v]);
  }
}

// Rows come as [blocks][Rows], and sums leave as [Rows][kLinearPanel]. Each second word prefetches one line.
template <int Rows, bool AllFromMemory = false>
void multiply_int7(const Int7Block* rows, const uint8_t* panel, Index blocks, float* out, Prefetcher& prefetcher) {
  constexpr int kVecs = vecs_for(Rows), kWordsPerTurn = 4;
  constexpr Index kWordBytes = 4 * kLinearPanel;
  const uint8_t* ahead = prefetcher.next;
  const Index step = prefetcher.step;
  for (Index column = 0; column < kLinearPanel; column += kVecs * kLanes) {
    Words sums[Rows][kVecs];
    [[maybe_unused]] Words totals[Rows][kVecs];  // of 16-bit sums, on the stack
    const auto start = [&](const Int7Block* x) __attribute__((always_inline)) {
      COREVOICE_UNROLL for (int r = 0; r < Rows; ++r) {
        const Words first = spread(x[r].start);
        COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) sums[r][v] = first;
      }
    };
    if constexpr (kSumsInShorts) {
      Words zero{};
      pin(zero);  // or the totals are cleared by a string instruction, which takes 4 % of the time
      COREVOICE_UNROLL for (int r = 0; r < Rows; ++r)
        COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) totals[r][v] = zero;
    } else {
      start(rows);
    }
    const uint8_t* weights = panel + kWordBytes + 4 * column;
    for (const Int7Block *x = rows, *const end = x + blocks * Rows; x != end; x += Rows) {
      if constexpr (kSumsInShorts) start(x);
      _Pragma("GCC unroll 1") for (Index first = 0; first < kInt7Words; first += kWordsPerTurn)
        COREVOICE_UNROLL for (int word = 0; word < kWordsPerTurn; ++word, weights += kWordBytes) {
          if (word % 2 == 0) {
            prefetch_l2(ahead);
            ahead += step;
          }
          if constexpr (kLanes == 16) {  // narrower vectors leave the hardware time enough
            prefetch_l1(weights + 1024);
            prefetch_l1(weights + 1024 + 64);
          }
          Words w[kVecs];
          COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) {
            w[v] = read<Words>(weights + v * kLanes * 4);
            pin(w[v]);
          }
          COREVOICE_UNROLL for (int r = 0; r < Rows; ++r) add_word_products(sums[r], w, x[r].words[first + word], AllFromMemory || r % 2 == 0);
        }
      if constexpr (kSumsInShorts)
        COREVOICE_UNROLL for (int r = 0; r < Rows; ++r)
          COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) totals[r][v] += (Words)finished_sum(sums[r][v]);
    }
    COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) {
      const Index at = column + v * kLanes;
      const Vec scale = read<Vec>(panel + 4 * at);
      COREVOICE_UNROLL for (int r = 0; r < Rows; ++r) {
        const IntVec sum = (IntVec)(kSumsInShorts ? totals[r][v] : sums[r][v]);
        store(out + r * kLinearPanel + at, __builtin_convertvector(sum, Vec) * scale * rows[r].scale);
      }
    }
  }
  prefetcher.next = ahead;
}

}  // namespace corevoice::COREVOICE_TARGET
