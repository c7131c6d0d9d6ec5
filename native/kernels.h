// What each kernel takes. corevoice/kernels/definitions.py says what each computes.
//
// Activations are [rows][channels] with channels a multiple of kPanel. A weight matrix of `depth`
// inputs is cut into slabs of kSlab inputs, each stored as [outputs / kPanel][inputs][kPanel], so
// that a product reads it front to back. The layout is the same for every instruction set.
#pragma once

#include <cstddef>

#include "workers.h"

namespace corevoice {

using Index = std::ptrdiff_t;

constexpr Index kPanel = 16;
constexpr Index kSlab = 256;

// winograd8_lean keeps the plain taps and transforms them as it goes. Its weights are slabs of
// kLeanSlab inputs, each [outputs / kPanel][inputs][taps][kPanel].
enum class Method { direct, winograd8, winograd8_lean, fft16, fft32 };
constexpr Index kLeanSlab = 128;

struct Convolution {
  const float* x;
  Index rows_in, channels_in;
  const float* weights;  // one matrix per tap (direct) or per product of a tile
  Method method;
  Index taps, dilation, pad;

  // On the way in, each optional: x * scale + shift, then snake or leaky ReLU. Padding stays zero.
  const float* scale;
  const float* shift;
  const float* snake_alpha;
  float leak;

  // On the way out: gain * (GELU?(sum + bias) + residual), added to `out` if `accumulate`.
  const float* bias;
  bool gelu;
  const float* residual;
  float gain;
  bool accumulate;
  float* out;
  Index rows_out, channels_out;
  float* moments;  // optional [2][channels_out]: mean and variance of `out` over its rows
};

struct Recurrence {
  const float* gates;    // [rows][2 directions][input, output, forget, cell][hidden]
  const float* weights;  // [2 directions][4 * hidden / kPanel][hidden][kPanel]
  float* out;            // [rows][2 directions][hidden]
  Index rows, hidden;
};

struct Attention {
  const float* qkv;  // [rows][query, key, value][heads][width]
  float* out;        // [rows][heads][width]
  Index rows, heads, width;
};

struct LayerNorm {
  const float* x;
  const float* scale;
  const float* shift;
  float* out;
  Index rows, channels;
  float epsilon;
};

struct Target {
  const char* name;
  void (*convolve)(const Convolution&, Workers&);
  void (*lstm)(const Recurrence&, Workers&);
  void (*attend)(const Attention&, Workers&);
  void (*layer_norm)(const LayerNorm&, Workers&);
};

// The targets this CPU can run, fastest first, ending with a null pointer.
const Target* const* supported_targets();

}  // namespace corevoice
