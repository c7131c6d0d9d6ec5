// The recurrent half of an LSTM, one direction to a thread.
#pragma once

#include "simd.h"

namespace corevoice::COREVOICE_TARGET {

// Steps one panel of hidden units: its four gates, then its cell and output.
COREVOICE_INLINE void lstm_panel(const float* gates, const float* weights, const float* previous, Index hidden,
                                 float* cell, float* out) {
  constexpr int kVecs = kPanel / kLanes;
  Vec sums[4][kVecs];
  COREVOICE_UNROLL for (int gate = 0; gate < 4; ++gate)
    COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) sums[gate][v] = load(gates + gate * hidden + v * kLanes);
  for (Index k = 0; k < hidden; ++k)
    COREVOICE_UNROLL for (int gate = 0; gate < 4; ++gate)
      COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v)
        sums[gate][v] += previous[k] * load(weights + gate * hidden * hidden + k * kPanel + v * kLanes);
  COREVOICE_UNROLL for (int v = 0; v < kVecs; ++v) {
    const Vec kept = sigmoid(sums[2][v]) * load(cell + v * kLanes);
    const Vec state = kept + sigmoid(sums[0][v]) * tanh(sums[3][v]);
    store(cell + v * kLanes, state);
    store(out + v * kLanes, sigmoid(sums[1][v]) * tanh(state));
  }
}

inline void lstm(const Recurrence& job, Workers& workers) {
  const Index hidden = job.hidden;
  parallel(workers, job.directions, [&](Index direction, int) {
    const float* const weights = job.weights + direction * 4 * hidden * hidden;
    float* const state = job.state + direction * 2 * hidden;
    const float* previous = state;
    for (Index step = 0; step < job.rows; ++step) {
      const Index row = job.directions * (direction ? job.rows - 1 - step : step) + direction;
      float* const out = job.out + row * hidden;
      for (Index i = 0; i < hidden; i += kPanel) {
        // The weights are about the size of an L2 cache: going back and forth reuses what it still holds.
        const Index unit = step % 2 ? hidden - kPanel - i : i;
        lstm_panel(job.gates + row * 4 * hidden + unit, weights + unit * hidden, previous, hidden,
                   state + hidden + unit, out + unit);
      }
      previous = out;
    }
    __builtin_memcpy(state, previous, hidden * sizeof(float));
  });
}

}  // namespace corevoice::COREVOICE_TARGET
