// Convolution by tiles: transform a block of tiles, multiply point by point, transform back.
// A dilation of d is d interleaved sequences, so d tiles in a row cover one stretch of the signal.
#pragma once

#include "conv_ends.h"
#include "multiply.h"

namespace corevoice::COREVOICE_TARGET {

template <class Tile>
class TiledConvolution {
 public:
  explicit TiledConvolution(const Convolution& conv)
      : conv_(conv),
        outputs_(kPoints + 1 - conv.taps),
        stretch_(outputs_ * conv.dilation),
        tiles_(conv.rows_out / stretch_ * conv.dilation + min(conv.rows_out % stretch_, conv.dilation)),
        groups_(ceil_div(tiles_, kGroup)),
        width_(max(conv.channels_in, conv.channels_out)) {}

  void run(Workers& workers) {
    const Index threads = workers.threads();
    if (groups_ >= threads * kFewestGroups) {
      run_apart(workers, round_up(ceil_div(groups_, kMostGroups), threads));
    } else {
      run_together(workers, ceil_div(groups_, kSharedGroups));
    }
    if (conv_.moments) write_moments(conv_, workers.sums(), groups_);
  }

 private:
  static constexpr int kPoints = Tile::kPoints, kReal = Tile::kReal;
  static constexpr int kSteps = kReal + (kPoints - kReal) / 2;

  // Groups in a block. Each block reads all the weights: below 3 groups that read sets the pace
  // (25-40 % slower at 256 channels), and above 6 the spectrum only leaves the cache for no gain.
  static constexpr Index kFewestGroups = 3, kMostGroups = 6, kSharedGroups = 16;

  // Some groups of tiles and their spectrum, [kPoints] matrices of tiles by channels.
  struct Block {
    Index first_group, groups, tiles;
    float* spectrum;
    Index slot_stride;
  };

  // The extra cache line keeps the slots of one tile in different cache sets.
  Index slot_floats(Index groups) const { return groups * kGroup * width_ + kPanel; }
  Index staging_floats(Index groups) const { return 3 * groups * kGroup * conv_.channels_in; }
  Index tally_doubles() const { return conv_.moments ? groups_ * 2 * conv_.channels_out : 0; }

  Block block(Index index, Index blocks, float* spectrum) const {
    const Index first = index * groups_ / blocks, groups = (index + 1) * groups_ / blocks - first;
    return {first, groups, min(groups * kGroup, tiles_ - first * kGroup), spectrum, slot_floats(groups)};
  }

  Index first_row(Index tile) const { return tile / conv_.dilation * stretch_ + tile % conv_.dilation; }

  // A long signal: each thread takes whole blocks, which stay in its own cache.
  void run_apart(Workers& workers, Index blocks) {
    const Index groups = ceil_div(groups_, blocks);
    workers.reserve(0, staging_floats(groups) + kPoints * slot_floats(groups), tally_doubles());
    parallel(workers, blocks, [&](Index index, int thread) {
      float* const staging = workers.scratch(thread);
      const Block mine = block(index, blocks, staging + staging_floats(groups));
      for (Index group = 0; group < mine.groups; ++group) forward(mine, group, 0, conv_.channels_in);
      for (int step = 0; step < kSteps; ++step) multiply_point(mine, step, staging);
      for (Index group = 0; group < mine.groups; ++group) inverse(mine, group, 0, conv_.channels_out, workers.sums());
    });
  }

  // A short signal: threads share one block and divide its points, so that each weight is read once.
  void run_together(Workers& workers, Index blocks) {
    const Index groups = ceil_div(groups_, blocks);
    workers.reserve(kPoints * slot_floats(groups), staging_floats(groups), tally_doubles());
    for (Index index = 0; index < blocks; ++index) {
      const Block shared = block(index, blocks, workers.shared());
      const auto each_part = [&](Index channels, auto transform) {
        const Index parts = shared.groups >= 4 * workers.threads() ? 1 : min(workers.threads(), channels / kPanel);
        const auto edge = [&](Index part) { return channels / kPanel * part / parts * kPanel; };
        parallel(workers, shared.groups * parts,
                 [&](Index task, int) { transform(task / parts, edge(task % parts), edge(task % parts + 1)); });
      };
      each_part(conv_.channels_in, [&](Index group, Index first, Index last) { forward(shared, group, first, last); });
      // Complex points go first: they are the long tasks.
      parallel(workers, kSteps, [&](Index task, int thread) {
        multiply_point(shared, int(task + kReal) % kSteps, workers.scratch(thread));
      });
      each_part(conv_.channels_out,
                [&](Index group, Index first, Index last) { inverse(shared, group, first, last, workers.sums()); });
    }
  }

  void forward(const Block& block, Index group, Index first, Index last) const {
    conv_.snake_alpha ? forward_with<true>(block, group, first, last) : forward_with<false>(block, group, first, last);
  }

  template <bool Snake>
  void forward_with(const Block& block, Index group, Index first, Index last) const {
    const Index tiles = min(kGroup, block.tiles - group * kGroup), dilation = conv_.dilation;
    const Index step = dilation * conv_.channels_in, slot_stride = block.slot_stride;
    const Panels slots = Panels::grouped(block.spectrum, width_);
    for (Index tile = 0; tile < tiles; ++tile) {
      const Index index = (block.first_group + group) * kGroup + tile;
      const Index row = first_row(index) - conv_.pad;
      const bool inside = row >= 0 && row + (kPoints - 1) * dilation < conv_.rows_in;
      const Index ahead = (first_row(index + 1) - conv_.pad - row) * conv_.channels_in;
      for (Index channel = first; channel < last; channel += kLanes) {
        const Intake<Snake> intake(conv_, channel);
        Vec x[kPoints], spectrum[kPoints];
        if (inside) {
          const float* from = conv_.x + row * conv_.channels_in + channel;
          _Pragma("GCC unroll 2") for (int i = 0; i < kPoints; ++i, from += step) {
            prefetch_l2(from + ahead);
            x[i] = intake(from);
          }
        } else {
          _Pragma("GCC unroll 1") for (int i = 0; i < kPoints; ++i) {
            const Index at = row + i * dilation;
            x[i] = at >= 0 && at < conv_.rows_in ? intake(conv_.x + at * conv_.channels_in + channel) : Vec{};
          }
        }
        Tile::forward(x, spectrum);
        float* to = slots.at(group * kGroup + tile, channel);
        COREVOICE_UNROLL for (int i = 0; i < kPoints; ++i, to += slot_stride) {
          prefetch_l2(to + kPanel);
          store(to, spectrum[i]);
        }
      }
    }
  }

  // Multiplies one real or complex point in place, from a copy of its inputs in `staging`.
  void multiply_point(const Block& block, int step, float* staging) const {
    const bool real = step < kReal;
    const Index slot = real ? step : kReal + 2 * (step - kReal), matrix = real ? step : kReal + 3 * (step - kReal);
    const Index group_floats = kGroup * conv_.channels_in, floats = block.groups * group_floats;
    float *const re = block.spectrum + slot * block.slot_stride, *const im = re + block.slot_stride;
    for (Index group = 0; group < block.groups; ++group) {
      const Index from = group * kGroup * width_;
      float* const to = staging + group * group_floats;
      if (real) {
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

    const Weights weights{conv_.weights, conv_.channels_in, conv_.channels_out, 0, conv_.channels_out};
    const auto product = [&](Index part, const float* start, float* out, const float* upcoming) {
      multiply(Panels::grouped(staging + part * floats, conv_.channels_in), block.tiles, weights.advanced(matrix + part),
               start, Panels::grouped(out, width_), {upcoming, upcoming ? block.slot_stride : 0});
    };
    if (real) return product(0, nullptr, re, im);
    // (a + bi)(c + di) = [(a + b)c - b(c + d)] + [(a + b)c + a(d - c)]i
    product(0, nullptr, re, nullptr);
    product(1, re, im, im + block.slot_stride);
    product(2, re, re, im + 2 * block.slot_stride);
  }

  void inverse(const Block& block, Index group, Index first, Index last, double* totals) const {
    const Index tiles = min(kGroup, block.tiles - group * kGroup), slot_stride = block.slot_stride;
    const Panels slots = Panels::grouped(block.spectrum, width_);
    Index rows[kGroup], counts[kGroup];
    for (Index tile = 0; tile < tiles; ++tile) {
      rows[tile] = first_row((block.first_group + group) * kGroup + tile);
      counts[tile] = min(outputs_, ceil_div(conv_.rows_out - rows[tile], conv_.dilation));
    }
    Index ahead = first_row((block.first_group + group + 1) * kGroup) * conv_.channels_out;
    constexpr int kVecs = kPanel / kLanes;
    for (Index panel = first; panel < last; panel += kPanel) {
      Tally tallies[kVecs];
      for (Index tile = 0; tile < tiles; ++tile) {
        for (Index i = 0; i < outputs_; ++i, ahead += kPanel) {
          prefetch_l2(conv_.out + ahead);
          if (conv_.residual) prefetch_l2(conv_.residual + ahead);
        }
        _Pragma("GCC unroll 1") for (int vec = 0; vec < kVecs; ++vec) {
          const Index channel = panel + vec * kLanes;
          const float* from = slots.at(group * kGroup + tile, channel);
          Vec spectrum[kPoints], y[kPoints];
          COREVOICE_UNROLL for (int i = 0; i < kPoints; ++i, from += slot_stride) {
            prefetch_l2(from + 4 * kPanel);
            spectrum[i] = load(from);
          }
          Tile::inverse(spectrum, y, outputs_);
          finish(conv_, reinterpret_cast<const float*>(y), kLanes, rows[tile], conv_.dilation, counts[tile], channel,
                 tallies[vec]);
        }
      }
      if (!conv_.moments) continue;
      for (int vec = 0; vec < kVecs; ++vec)
        tallies[vec].save(totals + (block.first_group + group) * 2 * conv_.channels_out + panel + vec * kLanes,
                          conv_.channels_out);
    }
  }

  const Convolution& conv_;
  const Index outputs_;  // rows that one tile yields
  const Index stretch_;  // rows that `dilation` tiles yield
  const Index tiles_, groups_;
  const Index width_;  // channels in a slot, which holds the input and then the output
};

}  // namespace corevoice::COREVOICE_TARGET
