// What the transformer kernels take. corevoice/kernels/definitions.py says what each computes.
//
// A weight matrix is cut into panels of kLinearPanel outputs, and a panel's inputs into blocks of kBlock. A product
// reads a panel front to back. The layout is the same for every instruction set:
//
//   fp32, fp16  [inputs][kLinearPanel]
//   bf16        [inputs / 2][kLinearPanel][2]
//   int8        scales [blocks][kLinearPanel] in bf16, then [blocks][8][kLinearPanel][4] bytes, each 128 above its value.
//               The four bytes of word j are inputs j, j + 8, j + 16 and j + 24 of the block.
//   int4        the same scales, then [blocks][4][kLinearPanel][4] bytes: words 2j and 2j + 1 of int8's order in the
//               low and high halves, as places in kLevels.
//   int7        scales [kLinearPanel] in fp32, then the rotated rows as [blocks of kInt7Block][32][kLinearPanel][4] bytes,
//               each 128 above its value. The four bytes of word j are inputs j, j + 32, j + 64 and j + 96 of the block.
#pragma once

#include <cstdint>

#include "workers.h"

namespace corevoice {

using Index = std::ptrdiff_t;

constexpr Index kLinearPanel = 32;
constexpr Index kBlock = 32;
constexpr Index kInt7Block = 128;
constexpr Index kInt7Signs = 1024;  // after which those of the rotation repeat

// bf16_products has bf16's layout, and rounds the inputs to bf16 too.
enum class Format { fp32, fp16, bf16, bf16_products, int8, int4, int7 };

// Where bell-shaped weights lie, by Lloyd's method: 29 % less squared error than evenly spaced levels.
constexpr int8_t kLevels[16] = {-45, -35, -27, -20, -15, -11, -7, -3, 0, 4, 7, 11, 16, 21, 28, 37};

// Bytes that a block takes in a panel, and of those, the bytes of its scales.
constexpr Index scale_bytes(Format format) { return format >= Format::int8 ? 2 * kLinearPanel : 0; }
constexpr Index block_bytes(Format format) {
  const Index bits = format == Format::fp32 ? 32 : format == Format::int8 ? 8 : format == Format::int4 ? 4 : 16;
  return kBlock * kLinearPanel * bits / 8 + scale_bytes(format);
}

// The inputs that a panel holds, with the zeros that fill its last block.
constexpr Index padded_inputs(Format format, Index inputs) {
  const Index block = format == Format::int7 ? kInt7Block : kBlock;
  return (inputs + block - 1) / block * block;
}

constexpr Index panel_bytes(Format format, Index inputs) {
  if (format == Format::int7) return (4 + padded_inputs(format, inputs)) * kLinearPanel;
  return padded_inputs(format, inputs) / kBlock * block_bytes(format);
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
  bool gelu;  // after the norm
};

// With glu and swiglu, a panel holds 16 gates and then the 16 values that they scale.
enum class Activation { none, gelu, relu, tanh, silu, glu, swiglu };

struct Layer {
  const uint8_t* weights;
  Format format;
  Index inputs, outputs, panels;
  const float* bias;  // optional [panels][kLinearPanel]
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
  const float* weights;  // [panels * kLinearPanel][inputs], in whole blocks
  Format format;
  Index panels, inputs;
  uint8_t* out;
};

// Keys and values are weight matrices too, in fp32 or fp16: positions are the outputs of one, the inputs of the other.
struct Cache {
  uint8_t* keys;    // [heads][capacity / kLinearPanel][width, rounded up to 4][kLinearPanel]
  uint8_t* values;  // [heads][width / kLinearPanel, rounded up][capacity][kLinearPanel]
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

// Query i scores key j by (query + content_bias) · key + (query + position_bias) · positions[reach - i + j].
// Keys more than `reach` away have no second term, and nothing added to their values.
struct RelativeAttention {
  const float* qkv;        // [rows][queries, keys, values][heads][width]
  const float* positions;  // [2 * reach + 1][heads][width]
  const float* position_values;  // optional, laid out alike: added to the value of a key at that distance
  const float *content_bias, *position_bias;  // [heads][width]
  Index rows, reach, heads, width;
  float* out;  // [rows][heads][width]
};

// The taps are odd in number and centred, with zeros around the input.
struct Depthwise {
  const float* x;        // [rows][columns][channels]
  const float* weights;  // [row_taps][column_taps][channels]
  const float* bias;     // [channels]
  Index rows, columns, channels, row_taps, column_taps, stride;
  bool silu;
  float* out;  // [rows / stride][columns / stride][channels], both rounded up
};

// A 3 x 3 convolution of one channel into many, ReLU, and a depthwise 3 x 3 convolution, both of stride 2.
struct Stem {
  const float* x;                  // [rows][columns]
  const float *first, *second;     // [3][3][channels]
  const float *first_bias, *second_bias;
  Index rows, columns, channels;
  float* out;  // [rows / 4][columns / 4][channels], both rounded up
};

struct Sweep {
  const uint8_t* bytes;
  Index size;
  uint32_t* sum;
};

// Multiplies bytes in registers and does nothing else.
struct Peak {
  Index rounds;
  double* operations;  // receives how many multiplications and additions that was
};

struct TransformerKernels {
  void (*linear)(const Linear&, Workers&);
  void (*attend)(const CachedAttention&, Workers&);
  void (*attend_relative)(const RelativeAttention&, Workers&);
  void (*depthwise)(const Depthwise&, Workers&);
  void (*stem)(const Stem&, Workers&);
  void (*normalise)(const Normalisation&, Workers&);
  void (*quantise)(const Quantisation&, Workers&);
  void (*sweep)(const Sweep&, Workers&);
  void (*peak)(const Peak&, Workers&);
};

}  // namespace corevoice
