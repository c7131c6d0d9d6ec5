// Convolution as one matrix product per tap. With one tap it is a linear layer.
#pragma once

#include "conv_ends.h"
#include "multiply.h"

namespace corevoice::COREVOICE_TARGET {

// A slab of this many rows (144 KB) stays in the L2 cache while the weights stream past.
constexpr Index kDirectRows = 144;

template <bool Snake>
void stage_rows(const Convolution& conv, Index first_row, Index rows, Panels staged) {
  for (Index top = 0; top < rows; top += kGroup)
    for (Index channel = 0; channel < conv.channels_in; channel += kLanes) {
      const Intake<Snake> intake(conv, channel);
      float* const to = staged.at(top, channel);
      for (Index i = 0; i < min(kGroup, rows - top); ++i) {
        const Index row = first_row + top + i;
        const bool inside = row >= 0 && row < conv.rows_in;
        store(to + i * kPanel, inside ? intake(conv.x + row * conv.channels_in + channel) : Vec{});
      }
    }
}

inline void convolve_direct(const Convolution& conv, Workers& workers) {
  const Index block_rows = round_up(ceil_div(conv.rows_out, ceil_div(conv.rows_out, kDirectRows)), kGroup);
  const Index blocks = ceil_div(conv.rows_out, block_rows), groups = ceil_div(conv.rows_out, kGroup);
  // With few blocks, threads share each by columns, so that every weight is still read only once.
  const Index wanted_parts = blocks >= 4 * workers.threads() ? 1 : workers.threads();
  const Index part_columns = min(1024, round_up(ceil_div(conv.channels_out, wanted_parts), max(kTileColumns, kPanel)));
  const Index parts = ceil_div(conv.channels_out, part_columns);
  const Index halo = (conv.taps - 1) * conv.dilation, staged_rows = (block_rows + halo) | 1;
  workers.reserve(0, staged_rows * (conv.channels_in + 1) + block_rows * part_columns,
                  conv.moments ? groups * 2 * conv.channels_out : 0);

  parallel(workers, blocks * parts, [&](Index task, int thread) {
    const Index first_row = task / parts * block_rows, rows = min(block_rows, conv.rows_out - first_row);
    const Index first = task % parts * part_columns, last = min(first + part_columns, conv.channels_out);
    float* const scratch = workers.scratch(thread);
    // With several taps a panel's rows are kept together, so that each tap is an offset into them.
    Panels staged = halo ? Panels{scratch, staged_rows * kPanel, kGroup * kPanel} : Panels::grouped(scratch, conv.channels_in);
    const Panels sums = Panels::grouped(scratch + staged_rows * conv.channels_in, last - first);
    (conv.snake_alpha ? stage_rows<true> : stage_rows<false>)(conv, first_row - conv.pad, rows + halo, staged);

    float* const steps = sums.data + block_rows * part_columns;
    if (conv.weight_steps) round_rows(staged, rows + halo, conv.channels_in, staged, steps);

    const Weights weights = Weights::of(conv, first, last);
    for (Index tap = 0; tap < conv.taps; ++tap, staged.data += conv.dilation * kPanel)
      multiply(staged, steps + tap * conv.dilation, rows, weights.advanced(tap), tap ? sums.data : nullptr, sums);

    for (Index top = 0; top < rows; top += kGroup)
      for (Index channel = first; channel < last; channel += kLanes) {
        Tally tally;
        finish(conv, sums.at(top, channel - first), kPanel, first_row + top, 1, min(kGroup, rows - top), channel, tally);
        if (conv.moments)
          tally.save(workers.sums() + (first_row + top) / kGroup * 2 * conv.channels_out + channel, conv.channels_out);
      }
  });
  if (conv.moments) write_moments(conv, workers.sums(), groups);
}

}  // namespace corevoice::COREVOICE_TARGET
