// Normalises each row over its channels.
#pragma once

#include "simd.h"

namespace corevoice::COREVOICE_TARGET {

// The sum of term(x[c]), where `term` takes a vector or a float.
template <class Term>
COREVOICE_INLINE float sum_of(const float* x, Index channels, Term term) {
  Vec even{}, odd{};
  Index c = 0;
  for (; c + 2 * kLanes <= channels; c += 2 * kLanes) {
    even += term(load(x + c));
    odd += term(load(x + c + kLanes));
  }
  float sum = sum_lanes(even + odd);
  for (; c < channels; ++c) sum += term(x[c]);
  return sum;
}

inline void normalise_row(const float* x, const Norm& norm, Index channels, float* out) {
  const float mean = norm.centred ? sum_of(x, channels, [](auto value) { return value; }) / float(channels) : 0.f;
  const float squares = sum_of(x, channels, [=](auto value) { return (value - mean) * (value - mean); });
  const float gain = 1.f / __builtin_sqrtf(squares / float(channels) + norm.epsilon);
  const float *const scale = norm.scale, *const shift = norm.shift;
  Index c = 0;
  for (; c + kLanes <= channels; c += kLanes)
    store(out + c, (load(x + c) - mean) * gain * load(scale + c) + (shift ? load(shift + c) : Vec{}));
  for (; c < channels; ++c) out[c] = (x[c] - mean) * gain * scale[c] + (shift ? shift[c] : 0.f);
}

inline void normalise(const Normalisation& job, Workers& workers) {
  constexpr Index kRowsPerTask = 32;
  parallel(workers, ceil_div(job.rows, kRowsPerTask), [&](Index task, int) {
    for (Index row = task * kRowsPerTask; row < min(job.rows, (task + 1) * kRowsPerTask); ++row) {
      float* const out = job.out + row * job.channels;
      normalise_row(job.x + row * job.channels, job.norm, job.channels, out);
      if (!job.gelu) continue;
      Index c = 0;
      for (; c + kLanes <= job.channels; c += kLanes) store(out + c, erf_gelu(load(out + c)));
      for (; c < job.channels; ++c) out[c] = erf_gelu(splat(out[c]))[0];
    }
  });
}

}  // namespace corevoice::COREVOICE_TARGET
