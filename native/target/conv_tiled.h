// Convolution by tiles with transformed weights: transform a block, multiply point by point, transform back.
#pragma once

#include "tiling.h"

namespace corevoice::COREVOICE_TARGET {

template <class Tile>
class TiledConvolution {
 public:
  explicit TiledConvolution(const Convolution& conv) : conv_(conv), tiling_(conv) {}

  void run(Workers& workers) const {
    const Index threads = workers.threads(), groups = tiling_.groups();
    if (groups >= threads * kFewestGroups) {
      run_apart(workers, round_up(ceil_div(groups, kMostGroups), threads));
    } else {
      run_together(workers, ceil_div(groups, kSharedGroups));
    }
    if (conv_.moments) write_moments(conv_, workers.sums(), groups);
  }

 private:
  static constexpr int kPoints = Tile::kPoints, kReal = Tile::kReal;
  static constexpr int kSteps = kReal + (kPoints - kReal) / 2;

  // Groups in a block. Each block reads all the weights: below 3 groups that read sets the pace
  // (25-40 % slower at 256 channels), and above 6 the spectrum only leaves the cache for no gain.
  static constexpr Index kFewestGroups = 3, kMostGroups = 6, kSharedGroups = 16;

  Index staging_floats(Index groups) const { return 3 * groups * kGroup * conv_.channels_in; }

  // A long signal: each thread takes whole blocks, which stay in its own cache.
  void run_apart(Workers& workers, Index blocks) const {
    const Index groups = ceil_div(tiling_.groups(), blocks);
    workers.reserve(0, staging_floats(groups) + kPoints * tiling_.slot_floats(groups), tiling_.tally_doubles());
    parallel(workers, blocks, [&](Index index, int thread) {
      float* const staging = workers.scratch(thread);
      const Block block = tiling_.block(index, blocks, staging + staging_floats(groups));
      for (Index group = 0; group < block.groups; ++group) tiling_.forward(block, group, 0, conv_.channels_in);
      for (int step = 0; step < kSteps; ++step) multiply_point(block, step, staging);
      for (Index group = 0; group < block.groups; ++group) tiling_.inverse(block, group, 0, conv_.channels_out, workers.sums());
    });
  }

  // A short signal: threads share one block and divide its points, so that each weight is read once.
  void run_together(Workers& workers, Index blocks) const {
    const Index groups = ceil_div(tiling_.groups(), blocks);
    workers.reserve(kPoints * tiling_.slot_floats(groups), staging_floats(groups), tiling_.tally_doubles());
    for (Index index = 0; index < blocks; ++index) {
      const Block block = tiling_.block(index, blocks, workers.shared());
      tiling_.forward_on_all(workers, block);
      // Complex points go first: they are the long tasks.
      parallel(workers, kSteps, [&](Index task, int thread) {
        multiply_point(block, int(task + kReal) % kSteps, workers.scratch(thread));
      });
      tiling_.inverse_on_all(workers, block);
    }
  }

  // Multiplies one real or complex point in place, from a copy of its inputs in `staging`.
  void multiply_point(const Block& block, int step, float* staging) const {
    const bool real = step < kReal;
    const Index slot = real ? step : kReal + 2 * (step - kReal), matrix = real ? step : kReal + 3 * (step - kReal);
    const Weights weights = Weights::of(conv_, 0, conv_.channels_out);
    const Index part_floats = block.groups * kGroup * weights.depth;
    float *const re = block.spectrum + slot * block.slot_stride, *const im = re + block.slot_stride;
    float steps[3][kSharedGroups * kGroup];  // int16's three parts share the first
    const auto staged = [&](Index part) { return Panels::grouped(staging + part * part_floats, weights.depth); };
    const Panels first = tiling_.slot(block, slot), second = tiling_.slot(block, slot + 1);
    const Index tiles = block.tiles, channels = conv_.channels_in;
    if (!weights.steps) {
      copy_point(block, re, real ? nullptr : im, staging);
    } else if (!weights.column_sums) {
      if (real) round_rows(first, tiles, channels, staged(0), steps[0]);
      else round_complex_rows(first, second, tiles, channels, staged(0), part_floats, steps[0]);
    } else if (real) {
      round_rows_to_int8<false>(first, first, tiles, channels, staged(0), steps[0]);
    } else {
      round_rows_to_int8<true>(first, second, tiles, channels, staged(0), steps[0]);
      round_rows_to_int8<false>(first, first, tiles, channels, staged(1), steps[1]);
      round_rows_to_int8<false>(second, second, tiles, channels, staged(2), steps[2]);
    }

    const auto product = [&](Index part, const float* start, Index out_slot, const float* upcoming) {
      multiply(staged(part), steps[weights.column_sums ? part : 0], tiles, weights.advanced(matrix + part),
               start, tiling_.slot(block, out_slot), {upcoming, upcoming ? block.slot_stride : 0});
    };
    if (real) return product(0, nullptr, slot, im);
    // (a + bi)(c + di) = [(a + b)c - b(c + d)] + [(a + b)c + a(d - c)]i
    product(0, nullptr, slot, nullptr);
    product(1, re, slot + 1, im + block.slot_stride);
    product(2, re, slot, im + 2 * block.slot_stride);
  }

  // A real point as it is; a complex one as the sum of its parts, and then each.
  void copy_point(const Block& block, const float* re, const float* im, float* staging) const {
    const Index group_floats = kGroup * conv_.channels_in, floats = block.groups * group_floats;
    for (Index group = 0; group < block.groups; ++group) {
      const Index from = group * tiling_.slot(block, 0).group_stride;
      float* const to = staging + group * group_floats;
      if (!im) {
        for (Index i = 0; i < group_floats; i += kLanes) store(to + i, load(re + from + i));
        continue;
      }
      for (Index i = 0; i < group_floats; i += kLanes) {
        const Vec a = load(re + from + i), b = load(im + from + i);
        store(to + i, a + b);
        store(to + floats + i, a);
        store(to + 2 * floats + i, b);
      }
    }
  }

  const Convolution& conv_;
  const Tiling<Tile> tiling_;
};

}  // namespace corevoice::COREVOICE_TARGET
