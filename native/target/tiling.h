// Cuts a convolution into tiles, and carries blocks of them into and out of their spectrum.
// A dilation of d is d interleaved sequences, so d tiles in a row cover one stretch of the signal.
#pragma once

#include "conv_ends.h"
#include "multiply.h"

namespace corevoice::COREVOICE_TARGET {

// Some groups of tiles and their spectrum: for each of a tile's points, a slot of tiles by channels.
struct Block {
  Index first_group, groups, tiles;
  float* spectrum;
  Index slot_stride;
};

template <class Tile>
class Tiling {
 public:
  static constexpr int kPoints = Tile::kPoints;

  explicit Tiling(const Convolution& conv)
      : conv_(conv),
        outputs_(kPoints + 1 - conv.taps),
        stretch_(outputs_ * conv.dilation),
        tiles_(conv.rows_out / stretch_ * conv.dilation + min(conv.rows_out % stretch_, conv.dilation)),
        groups_(ceil_div(tiles_, kGroup)),
        width_(max(conv.channels_in, conv.channels_out)) {}

  Index groups() const { return groups_; }
  Panels slot(const Block& block, Index point) const {
    return Panels::grouped(block.spectrum + point * block.slot_stride, width_);
  }

  // The extra cache line keeps the slots of one tile in different cache sets.
  Index slot_floats(Index groups) const { return groups * kGroup * width_ + kPanel; }
  Index tally_doubles() const { return conv_.moments ? groups_ * 2 * conv_.channels_out : 0; }

  Block block(Index index, Index blocks, float* spectrum) const {
    const Index first = index * groups_ / blocks, groups = (index + 1) * groups_ / blocks - first;
    return {first, groups, min(groups * kGroup, tiles_ - first * kGroup), spectrum, slot_floats(groups)};
  }

  void forward_on_all(Workers& workers, const Block& block) const {
    each_part(workers, block, conv_.channels_in, [&](Index group, Index first, Index last) { forward(block, group, first, last); });
  }

  void inverse_on_all(Workers& workers, const Block& block) const {
    each_part(workers, block, conv_.channels_out,
              [&](Index group, Index first, Index last) { inverse(block, group, first, last, workers.sums()); });
  }

  // Channels [first, last) of one group of the block.
  void forward(const Block& block, Index group, Index first, Index last) const {
    conv_.snake_alpha ? forward_with<true>(block, group, first, last) : forward_with<false>(block, group, first, last);
  }

  void inverse(const Block& block, Index group, Index first, Index last, double* totals) const {
    const Index tiles = min(kGroup, block.tiles - group * kGroup), slot_stride = block.slot_stride;
    const Panels slots = slot(block, 0);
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

 private:
  Index first_row(Index tile) const { return tile / conv_.dilation * stretch_ + tile % conv_.dilation; }

  // With few groups, threads divide each by channels as well.
  template <class Transform>
  static void each_part(Workers& workers, const Block& block, Index channels, Transform transform) {
    const Index parts = block.groups >= 4 * workers.threads() ? 1 : min(workers.threads(), channels / kPanel);
    const auto edge = [&](Index part) { return channels / kPanel * part / parts * kPanel; };
    parallel(workers, block.groups * parts,
             [&](Index task, int) { transform(task / parts, edge(task % parts), edge(task % parts + 1)); });
  }

  template <bool Snake>
  void forward_with(const Block& block, Index group, Index first, Index last) const {
    const Index tiles = min(kGroup, block.tiles - group * kGroup), dilation = conv_.dilation;
    const Index step = dilation * conv_.channels_in, slot_stride = block.slot_stride;
    const Panels slots = slot(block, 0);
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

  const Convolution& conv_;
  const Index outputs_;  // rows that one tile yields
  const Index stretch_;  // rows that `dilation` tiles yield
  const Index tiles_, groups_;
  const Index width_;  // channels in a slot, which holds the input and then the output
};

}  // namespace corevoice::COREVOICE_TARGET
