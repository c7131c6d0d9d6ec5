// Winograd convolution for wide layers over few rows. Transformed weights would be 8/3 the size, and
// reading them from memory would cost more than transforming a cache-sized piece at a time.
#pragma once

#include "tiles.h"
#include "tiling.h"

namespace corevoice::COREVOICE_TARGET {

class LeanConvolution {
 public:
  explicit LeanConvolution(const Convolution& conv) : conv_(conv), tiling_(conv) {}

  void run(Workers& workers) const {
    const Index blocks = ceil_div(tiling_.groups(), kMostGroups);
    const Index spectrum_floats = kPoints * tiling_.slot_floats(ceil_div(tiling_.groups(), blocks));
    const Index part = min(kMostColumns, round_up(ceil_div(conv_.channels_out, workers.threads()), kColumns));
    workers.reserve(2 * spectrum_floats, kPoints * kPointFloats, tiling_.tally_doubles());
    for (Index index = 0; index < blocks; ++index) {
      const Block in = tiling_.block(index, blocks, workers.shared());
      const Block out = tiling_.block(index, blocks, workers.shared() + spectrum_floats);
      tiling_.forward_on_all(workers, in);
      parallel(workers, ceil_div(conv_.channels_out, part), [&](Index task, int thread) {
        multiply_columns(in, out, task * part, min(conv_.channels_out, (task + 1) * part), workers.scratch(thread));
      });
      tiling_.inverse_on_all(workers, out);
    }
    if (conv_.moments) write_moments(conv_, workers.sums(), tiling_.groups());
  }

 private:
  static constexpr int kPoints = Winograd8::kPoints;
  // One slab's inputs, these columns' sums and one piece of transformed weights fit an L2 cache together.
  static constexpr Index kMostGroups = 6, kMostColumns = 128;
  static constexpr Index kColumns = max(kTileColumns, kPanel);
  static constexpr Index kPointFloats = kLeanSlab * kColumns + kPanel;

  const float* taps(Index input, Index column) const {
    return conv_.weights + (input * conv_.channels_out + column * min(kLeanSlab, conv_.channels_in - input)) * conv_.taps;
  }

  void multiply_columns(const Block& in, const Block& out, Index first, Index last, float* transformed) const {
    for (Index input = 0; input < conv_.channels_in; input += kLeanSlab) {
      const Index depth = min(kLeanSlab, conv_.channels_in - input);
      for (Index column = first; column < last; column += kColumns) {
        const Index columns = min(kColumns, last - column), share = depth * columns * conv_.taps / kPoints;
        transform(taps(input, column), depth * columns / kPanel, transformed);
        const float* const next = column + kColumns < last          ? taps(input, column + kColumns)
                                  : input + depth < conv_.channels_in ? taps(input + depth, first)
                                                                      : taps(0, last);
        for (int point = 0; point < kPoints; ++point) {
          Panels a = tiling_.slot(in, point), sums = tiling_.slot(out, point);
          a.data = a.at(0, input);
          sums.data = sums.at(0, column);
          multiply(a, nullptr, in.tiles, {transformed + point * kPointFloats, depth, columns, 0, columns, nullptr, true},
                   input ? sums.data : nullptr, sums, {next + point * share, share});
        }
      }
    }
  }

  // [lines][taps][kPanel] to kPoints matrices of [lines][kPanel].
  void transform(const float* from, Index lines, float* to) const {
    const bool three = conv_.taps == 3;
    for (Index line = 0; line < lines; ++line, from += conv_.taps * kPanel, to += kPanel)
      COREVOICE_UNROLL for (Index lane = 0; lane < kPanel; lane += kLanes) {
        const Vec second = load(from + kPanel + lane), third = three ? load(from + 2 * kPanel + lane) : Vec{};
        Vec points[kPoints];
        Winograd8::weights(load(from + lane), second, third, three ? third : second, points);
        COREVOICE_UNROLL for (int point = 0; point < kPoints; ++point) store(to + point * kPointFloats + lane, points[point]);
      }
  }

  const Convolution& conv_;
  const Tiling<Winograd8> tiling_;
};

}  // namespace corevoice::COREVOICE_TARGET
