// Self-attention in which every row sees every other, one head to a task.
#pragma once

#include "multiply.h"

namespace corevoice::COREVOICE_TARGET {

// Turns one row of scores into unnormalised weights and returns their sum. Columns from `count` on get zero.
inline float exponentiate(Panels scores, Index row, Index count, Index padded) {
  for (Index column = count; column < padded; ++column) *scores.at(row, column) = *scores.at(row, 0);
  Vec highest = load(scores.at(row, 0)), sum{};
  for (Index column = 0; column < padded; column += kLanes) {
    const Vec score = load(scores.at(row, column));
    highest = score > highest ? score : highest;
  }
  float top = highest[0];
  Vec lane_index{};
  for (int lane = 0; lane < kLanes; ++lane) {
    top = highest[lane] > top ? highest[lane] : top;
    lane_index[lane] = float(lane);
  }
  for (Index column = 0; column < padded; column += kLanes) {
    float* const at = scores.at(row, column);
    // The floor keeps later products out of the slow denormal range; e^-60 is far below fp32's precision.
    const Vec below_top = load(at) - top;
    const Vec weight = lane_index < float(count - column) ? exp(below_top < -60.f ? splat(-60.f) : below_top) : Vec{};
    store(at, weight);
    sum += weight;
  }
  return sum_lanes(sum);
}

inline void attend(const Attention& job, Workers& workers) {
  constexpr Index kQueries = 4 * kGroup;
  const Index width = job.width, channels = job.heads * width, padded = round_up(job.rows, kPanel);
  const float scale = 1.f / __builtin_sqrtf(float(width));
  workers.reserve(0, 2 * padded * width + kQueries * (width + padded), 0);

  parallel(workers, job.heads, [&](Index head, int thread) {
    float *const key_data = workers.scratch(thread), *const value_data = key_data + padded * width;
    const Weights keys{key_data, width, padded, 0, padded}, values{value_data, padded, width, 0, width};
    const Panels queries = Panels::grouped(value_data + padded * width, width);
    const Panels scores = Panels::grouped(queries.data + kQueries * width, padded);
    const auto input = [&](Index row, Index part) { return job.qkv + (3 * row + part) * channels + head * width; };

    for (Index row = 0; row < padded; ++row) {
      const bool real = row < job.rows;
      float* const key = key_data + (keys.slab(0, row) - keys.data);
      for (Index c = 0; c < width; ++c) key[c * kPanel] = real ? input(row, 1)[c] : 0.f;
      for (Index c = 0; c < width; c += kLanes)
        store(value_data + (values.slab(row / kSlab * kSlab, c) - values.data) + row % kSlab * kPanel,
              real ? load(input(row, 2) + c) : Vec{});
    }

    for (Index top = 0; top < job.rows; top += kQueries) {
      const Index rows = min(kQueries, job.rows - top);
      float sums[kQueries];
      for (Index row = 0; row < rows; ++row)
        for (Index c = 0; c < width; c += kLanes) store(queries.at(row, c), load(input(top + row, 0) + c) * scale);
      multiply(queries, rows, keys, nullptr, scores);
      for (Index row = 0; row < rows; ++row) sums[row] = exponentiate(scores, row, job.rows, padded);
      multiply(scores, rows, values, nullptr, queries);
      for (Index row = 0; row < rows; ++row)
        for (Index c = 0; c < width; c += kLanes)
          store(job.out + (top + row) * channels + head * width + c, load(queries.at(row, c)) / sums[row]);
    }
  });
}

}  // namespace corevoice::COREVOICE_TARGET
