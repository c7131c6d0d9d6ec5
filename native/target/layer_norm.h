// Normalises each row over its channels.
#pragma once

#include "simd.h"

namespace corevoice::COREVOICE_TARGET {

inline void layer_norm(const LayerNorm& job, Workers& workers) {
  constexpr Index kRowsPerTask = 32;
  const Index channels = job.channels;
  parallel(workers, ceil_div(job.rows, kRowsPerTask), [&](Index task, int) {
    for (Index row = task * kRowsPerTask; row < min(job.rows, (task + 1) * kRowsPerTask); ++row) {
      const float* const x = job.x + row * channels;
      Vec sum{}, squares{};
      for (Index c = 0; c < channels; c += kLanes) sum += load(x + c);
      const float mean = sum_lanes(sum) / float(channels);
      for (Index c = 0; c < channels; c += kLanes) squares += (load(x + c) - mean) * (load(x + c) - mean);
      const float gain = 1.f / __builtin_sqrtf(sum_lanes(squares) / float(channels) + job.epsilon);
      for (Index c = 0; c < channels; c += kLanes)
        store(job.out + row * channels + c, (load(x + c) - mean) * gain * load(job.scale + c) + load(job.shift + c));
    }
  });
}

}  // namespace corevoice::COREVOICE_TARGET
