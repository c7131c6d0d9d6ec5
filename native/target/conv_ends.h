// The work fused into both ends of a convolution, for one vector of channels at a time.
#pragma once

#include "simd.h"

namespace corevoice::COREVOICE_TARGET {

// Norm and activation, applied as rows are read.
template <bool Snake>
class Intake {
 public:
  COREVOICE_INLINE Intake(const Convolution& conv, Index channel)
      : scale_(conv.scale ? load(conv.scale + channel) : splat(1.f)),
        shift_(conv.shift ? load(conv.shift + channel) : Vec{}),
        leak_(splat(conv.leak)) {
    if constexpr (Snake) {
      const Vec alpha = load(conv.snake_alpha + channel);
      turns_ = alpha * 0.318309886f;
      depth_ = alpha == 0.f ? Vec{} : 1.f / alpha;
    }
  }

  COREVOICE_INLINE Vec operator()(const float* from) const {
    const Vec x = load(from) * scale_ + shift_;
    if constexpr (Snake) return x + depth_ * sin_pi_squared(x * turns_);
    return x < 0.f ? x * leak_ : x;
  }

 private:
  Vec scale_, shift_, leak_, turns_{}, depth_{};
};

// Sums for the next norm. They are taken about the first value seen, which keeps a small
// variance accurate in fp32 beside a large mean.
struct Tally {
  Vec pivot{}, sum{}, squares{};
  Index count = 0;

  // totals: [2][channels], the plain sum and the sum of squares.
  void save(double* totals, Index channels) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      const double p = pivot[lane], s = sum[lane];
      totals[lane] = s + count * p;
      totals[channels + lane] = squares[lane] + p * (2 * s + count * p);
    }
  }
};

// Finishes `count` rows of one vector of channels: sums[i * sums_step] goes to row + i * row_step.
template <bool Residual, bool Accumulate>
COREVOICE_INLINE void finish_rows(const Convolution& conv, const float* sums, Index sums_step, Index row, Index row_step,
                                  Index count, Index channel, Tally& tally) {
  const Index first = row * conv.channels_out + channel, step = row_step * conv.channels_out;
  const Vec bias = load(conv.bias + channel), gain = splat(conv.gain);
  const float* const residual = Residual ? conv.residual + first : nullptr;
  float* const out = conv.out + first;
  const bool apply_gelu = conv.gelu;
  const auto value = [&](Index i) __attribute__((always_inline)) {
    Vec y = load(sums + i * sums_step) + bias;
    if (apply_gelu) y = gelu(y);
    if constexpr (Residual) y += load(residual + i * step);
    if constexpr (Accumulate) return y * gain + load(out + i * step);
    return y * gain;
  };
  if (tally.count == 0) tally.pivot = value(0);
  Vec pivot = tally.pivot, sum = tally.sum, squares = tally.squares;
  for (Index i = 0; i < count; ++i) {
    const Vec y = value(i), offset = y - pivot;
    store(out + i * step, y);
    sum += offset;
    squares += offset * offset;
  }
  tally.sum = sum;
  tally.squares = squares;
  tally.count += count;
}

template <class... Arguments>
COREVOICE_INLINE void finish(const Convolution& conv, Arguments&&... arguments) {
  if (conv.residual && conv.accumulate) return finish_rows<true, true>(conv, arguments...);
  if (conv.residual) return finish_rows<true, false>(conv, arguments...);
  if (conv.accumulate) return finish_rows<false, true>(conv, arguments...);
  finish_rows<false, false>(conv, arguments...);
}

// Adds those rows of the output to the totals so many more times.
inline void add_repeats(const Convolution& conv, Index first, Index end, double times, double* totals) {
  constexpr Index kRows = 64;  // at a time, which stay in the cache while the channels go by
  const Index channels = conv.channels_out;
  for (Index top = first; top < end; top += kRows)
    for (Index channel = 0; channel < channels; channel += kLanes) {
      const float* const out = conv.out + top * channels + channel;
      Tally tally{load(out), {}, {}, min(kRows, end - top)};
      for (Index row = 0; row < tally.count; ++row) {
        const Vec offset = load(out + row * channels) - tally.pivot;
        tally.sum += offset;
        tally.squares += offset * offset;
      }
      double sums[2 * kLanes];
      tally.save(sums, kLanes);
      for (int lane = 0; lane < kLanes; ++lane) {
        totals[channel + lane] += times * sums[lane];
        totals[channels + channel + lane] += times * sums[kLanes + lane];
      }
    }
}

// Adds the saved tallies in a fixed order, whichever threads made them. totals: [parts][2][channels].
inline void write_moments(const Convolution& conv, double* totals, Index parts) {
  const Index channels = conv.channels_out;
  for (Index part = 1; part < parts; ++part)
    for (Index i = 0; i < 2 * channels; ++i) totals[i] += totals[part * 2 * channels + i];
  double rows = conv.rows_out;
  for (const double* span = conv.repeats; span != conv.repeats + 3 * conv.repeat_count; span += 3) {
    add_repeats(conv, Index(span[0]), Index(span[1]), span[2], totals);
    rows += (Index(span[1]) - Index(span[0])) * span[2];
  }
  for (Index c = 0; c < channels; ++c) {
    const double mean = totals[c] / rows, variance = totals[channels + c] / rows - mean * mean;
    conv.moments[c] = float(mean);
    conv.moments[channels + c] = variance < 0 ? 0.f : float(variance);
  }
}

}  // namespace corevoice::COREVOICE_TARGET
