// What the transformer kernels take. corevoice/kernels/definitions.py says what each computes.
//
// A weight matrix is cut into strips of kStrip outputs, and a strip's inputs into blocks of kBlock. A product
// reads a strip front to back. The layout is the same for every instruction set:
//
//   fp32, fp16  [inputs][kStrip]
//   bf16        [inputs / 2][kStrip][2]
//   int8        scales [blocks][kStrip] in bf16, then [blocks][8][kStrip][4] bytes, each 128 above its value.
//               The four bytes of word j are inputs j, j + 8, j + 16 and j + 24 of the block.
//   int4        the same scales, then [blocks][4][kStrip][4] bytes: words 2j and 2j + 1 of int8's order in the
//               low and high halves, as places in kLevels.
#pragma once

#include <cstdint>

#include "workers.h"

namespace corevoice {

using Index = std::ptrdiff_t;

constexpr Index kStrip = 32;
constexpr Index kBlock = 32;

// bf16_products has bf16's layout, and rounds the inputs to bf16 too.
enum class Format { fp32, fp16, bf16, bf16_products, int8, int4 };

// Where bell-shaped weights lie, by Lloyd's method: 29 % less squared error than evenly spaced levels.
constexpr int8_t kLevels[16] = {-45, -35, -27, -20, -15, -11, -7, -3, 0, 4, 7, 11, 16, 21, 28, 37};

// Bytes that a block takes in a strip, and of those, the bytes of its scales.
constexpr Index scale_bytes(Format format) { return format >= Format::int8 ? 2 * kStrip : 0; }
constexpr Index block_bytes(Format format) {
  const Index bits = format == Format::fp32 ? 32 : format == Format::int8 ? 8 : format == Format::int4 ? 4 : 16;
  return kBlock * kStrip * bits / 8 + scale_bytes(format);
}

// Layer norm if `centred`, else RMS norm. Without a scale it does nothing; the shift is optional.
struct Norm {
  const float* scale;
  const float* shift;
  float epsilon;
  bool centred;
};

struct Normalisation {
  const float* x;
  Norm norm;
  float* out;
  Index rows, channels;
};

// With swiglu, a strip holds 16 gates and then the 16 values that they scale.
enum class Activation { none, gelu, relu, tanh, swiglu };

struct Layer {
  const uint8_t* weights;
  Format format;
  Index inputs, outputs, strips;
  const float* bias;  // optional [strips][kStrip]
  Norm norm;
  Activation activation;
};

// out = activation(norm(x) · weights + bias) + residual
struct Linear {
  Layer layer;
  const float* x;
  Index rows, x_stride;  // rows may overlap, which makes a convolution
  const float* residual;  // optional, laid out like `out`
  float* out;
  Index out_stride;
};

struct Quantisation {
  const float* weights;  // [strips * kStrip][blocks * kBlock]
  Format format;
  Index strips, blocks;
  uint8_t* out;
};

// Keys and values are weight matrices too, in fp32 or fp16: positions are the outputs of one, the inputs of the other.
struct Cache {
  uint8_t* keys;    // [heads][capacity / kStrip][width, rounded up to 4][kStrip]
  uint8_t* values;  // [heads][width / kStrip, rounded up][capacity][kStrip]
  Format format;
  Index heads, width, capacity;
  const float* log2_counts;  // optional [capacity]: a position counts as that many alike
};

struct CachedAttention {
  Cache cache;
  Index length;  // positions in the cache before this call
  // Each row of x holds `heads` queries, which may be none, and then with `appends` its keys and values.
  const float* x;
  Index rows, x_stride, heads;
  bool appends;
  Index reach;  // a row sees itself and reach - 1 positions before; 0 to see the whole cache

  // Applied to queries and new keys in this order, each optional.
  Norm query_norm, key_norm;
  const float* rotation;  // [rows][cosine, sine][rotary / 2]
  Index rotary;
  bool adjacent_pairs;

  float* out;            // [rows][heads][width]
  float* probabilities;  // optional [heads][rows][positions after this call]
};

struct Sweep {
  const uint8_t* bytes;
  Index size;
  uint32_t* sum;
};

struct TransformerKernels {
  void (*linear)(const Linear&, Workers&);
  void (*attend)(const CachedAttention&, Workers&);
  void (*normalise)(const Normalisation&, Workers&);
  void (*quantise)(const Quantisation&, Workers&);
  void (*sweep)(const Sweep&, Workers&);
};

}  // namespace corevoice
