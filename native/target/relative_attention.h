// Self-attention with relative positions, as Transformer-XL or Shaw et al. have them, in which every row sees every other.
#pragma once

#include "linear_panels.h"
#include "softmax.h"

namespace corevoice::COREVOICE_TARGET {

// Keys, positions and values are packed as fp32 weight panels, so that all three products are the linear layer's.
class RelativeAttender {
 public:
  RelativeAttender(const RelativeAttention& job, Workers& workers)
      : job_(job), workers_(workers), channels_(job.heads * job.width), wide_(round_up(job.width, kLinearPanel)),
        span_(round_up(job.rows, kLinearPanel)), distances_(round_up(2 * job.reach + 1, kLinearPanel)),
        head_floats_((2 * span_ + distances_) * wide_) {}

  void run() const {
    // A task packs its head for itself, and so finds it in its own cache.
    const Index tiles = ceil_div(job_.rows, kFloatRows), parts = min(tiles, ceil_div(workers_.threads(), job_.heads));
    workers_.reserve(0, head_floats_ + kFloatRows * (wide_ + span_ + distances_), 0);
    parallel(workers_, job_.heads * parts, [&](Index task, int thread) {
      const Index head = task / parts, part = task % parts;
      float* const packed = workers_.scratch(thread);
      pack(head, packed);
      for (Index tile = tiles * part / parts; tile < tiles * (part + 1) / parts; ++tile)
        attend(head, tile * kFloatRows, min(kFloatRows, job_.rows - tile * kFloatRows), packed);
    });
  }

 private:
  float* keys(float* packed) const { return packed; }                           // [span / 32][wide][32]
  float* values(float* packed) const { return packed + span_ * wide_; }         // [wide / 32][span][32]
  float* positions(float* packed) const { return packed + 2 * span_ * wide_; }  // [distances / 32][wide][32]

  void pack(Index head, float* packed) const {
    const float* const own = job_.qkv + head * job_.width;
    transpose(own + channels_, job_.rows, 3 * channels_, keys(packed));
    transpose(job_.positions + head * job_.width, 2 * job_.reach + 1, channels_, positions(packed));
    for (Index row = 0; row < span_; ++row)
      for (Index c = 0; c < wide_; c += kLanes)
        store(values(packed) + c / kLinearPanel * kLinearPanel * span_ + row * kLinearPanel + c % kLinearPanel,
              fetch(own + 2 * channels_, job_.rows, 3 * channels_, row, c));
  }

  // One vector of a head's [rows][width], with zeros beyond its edges.
  COREVOICE_INLINE Vec fetch(const float* from, Index rows, Index stride, Index row, Index c) const {
    prefetch_l2(from + (row + kLanes) * stride + c);  // rows lie too far apart for the hardware to follow
    if (row < rows && c + kLanes <= job_.width) return load(from + row * stride + c);
    Vec part{};
    for (Index lane = 0; row < rows && c + lane < job_.width; ++lane) part[lane] = from[row * stride + c + lane];
    return part;
  }

  void transpose(const float* from, Index rows, Index stride, float* panels) const {
    for (Index top = 0; top < round_up(rows, kLinearPanel); top += kLanes)
      for (Index c = 0; c < wide_; c += kLanes) {
        Vec square[kLanes];
        for (int i = 0; i < kLanes; ++i) square[i] = fetch(from, rows, stride, top + i, c);
        transpose_square(square);
        float* const to = panels + top / kLinearPanel * kLinearPanel * wide_ + c * kLinearPanel + top % kLinearPanel;
        COREVOICE_UNROLL for (int i = 0; i < kLanes; ++i) store(to + i * kLinearPanel, square[i]);
      }
  }

  // (query + bias) / sqrt(width), scaled so that scores are powers of 2, as [wide / 32][count][32].
  void fetch_queries(Index head, Index first, Index count, const float* bias, float* to) const {
    const float scale = 1.44269504f / __builtin_sqrtf(float(job_.width));
    bias += head * job_.width;
    for (Index q = 0; q < count; ++q) {
      const float* const query = job_.qkv + (first + q) * 3 * channels_ + head * job_.width;
      const auto place = [&](Index c) { return to + c / kBlock * kBlock * count + q * kBlock + c % kBlock; };
      Index c = 0;
      for (; c + kLanes <= job_.width; c += kLanes) store(place(c), (load(query + c) + load(bias + c)) * scale);
      for (; c < wide_; ++c) *place(c) = c < job_.width ? (query[c] + bias[c]) * scale : 0.f;
    }
  }

  static void multiply(const float* rows, Index count, const float* panel, Index depth, float* out) {
    Prefetcher none;
    multiply_panel<Format::fp32>(rows, count, reinterpret_cast<const uint8_t*>(panel), depth, out, none);
  }

  void attend(Index head, Index first, Index count, float* packed) const {
    float *const queries = packed + head_floats_, *const scores = queries + kFloatRows * wide_, *const by_distance = scores + kFloatRows * span_;
    const Index rows = job_.rows, reach = job_.reach;
    const auto score = [&](Index q, Index key) { return scores + key / kLinearPanel * kLinearPanel * count + q * kLinearPanel + key % kLinearPanel; };
    const auto first_near = [&](Index q) { return max(0, first + q - reach); };
    const auto end_of_near = [&](Index q) { return min(rows, first + q + reach + 1); };
    alignas(64) float sums[kFloatRows * kLinearPanel];

    fetch_queries(head, first, count, job_.content_bias, queries);
    for (Index at = 0; at < span_; at += kLinearPanel) multiply(queries, count, keys(packed) + at * wide_, wide_, scores + at * count);

    // Query i meets key j at position reach - i + j, so these queries may need only some of the positions.
    fetch_queries(head, first, count, job_.position_bias, queries);
    const Index end = min(2 * reach + 1, reach - first + rows);
    for (Index at = max(0, reach - (first + count - 1)) / kLinearPanel * kLinearPanel; at < end; at += kLinearPanel) {
      multiply(queries, count, positions(packed) + at * wide_, wide_, sums);
      for (Index q = 0; q < count; ++q) __builtin_memcpy(by_distance + q * distances_ + at, sums + q * kLinearPanel, kLinearPanel * sizeof(float));
    }

    float gains[kFloatRows];
    for (Index q = 0; q < count; ++q) {
      const Index shift = q * distances_ + reach - (first + q), last = end_of_near(q);
      Index key = first_near(q);
      for (; key < last && key % kLanes; ++key) *score(q, key) += by_distance[shift + key];
      for (; key + kLanes <= last; key += kLanes) store(score(q, key), load(score(q, key)) + load(by_distance + shift + key));
      for (; key < last; ++key) *score(q, key) += by_distance[shift + key];
      for (key = rows; key < span_; ++key) *score(q, key) = -__builtin_inff();
      gains[q] = 1.f / exponentiate_row(score(q, 0), span_ / kLinearPanel, count * kLinearPanel);
    }

    for (Index column = 0; column < wide_; column += kLinearPanel) {
      multiply(scores, count, values(packed) + column * span_, span_, sums);
      for (Index q = 0; q < count; ++q) {
        float* const sum = sums + q * kLinearPanel;
        for (Index key = first_near(q); job_.position_values && key < end_of_near(q); ++key)
          COREVOICE_UNROLL for (Index c = 0; c < kLinearPanel; c += kLanes) {
            const Vec value = fetch(job_.position_values + head * job_.width, 2 * reach + 1, channels_, reach - (first + q) + key, column + c);
            store(sum + c, load(sum + c) + *score(q, key) * value);
          }
        COREVOICE_UNROLL for (Index c = 0; c < kLinearPanel; c += kLanes) store(sum + c, load(sum + c) * gains[q]);
        __builtin_memcpy(job_.out + (first + q) * channels_ + head * job_.width + column, sum, min(kLinearPanel, job_.width - column) * sizeof(float));
      }
    }
  }

  const RelativeAttention& job_;
  Workers& workers_;
  const Index channels_, wide_, span_, distances_, head_floats_;
};

inline void attend_relative(const RelativeAttention& job, Workers& workers) { RelativeAttender(job, workers).run(); }

}  // namespace corevoice::COREVOICE_TARGET
