// What the vocoder kernels take. corevoice/kernels/definitions.py says what each computes.
//
// Activations are [rows][channels] with channels a multiple of kPanel. A weight matrix of `depth`
// inputs is cut into slabs of kSlab inputs, each stored as [outputs / kPanel][inputs][kPanel], so
// that a product reads it front to back. The layout is the same for every instruction set.
#pragma once

#include "transformer.h"

namespace corevoice {

constexpr Index kPanel = 16;
constexpr Index kSlab = 256;

// winograd8_lean keeps the plain taps and transforms them as it goes. Its weights are slabs of
// kLeanSlab inputs, each [outputs / kPanel][inputs][taps][kPanel].
enum class Method { direct, winograd8, winograd8_lean, fft16, fft32 };
constexpr Index kLeanSlab = 128;

// With int16 products, a word holds two inputs; target/int16.h says which.
constexpr Index int16_words(Index channels) { return (channels + 2 * kPanel - 1) / (2 * kPanel) * kPanel; }

// With int8 products, which only the FFT tiles have, a word holds four inputs, and a slab this many. See target/int8.h.
constexpr Index kInt8SlabChannels = 128;

struct Convolution {
  const float* x;
  Index rows_in, channels_in;
  const float* weights;  // one matrix per tap (direct) or per product of a tile
  const float* weight_steps;  // [matrices][channels_out] if the weights are integers, else null
  const uint32_t* column_sums;  // [matrices][slabs][channels_out] if they are int8, else null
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
  const double* repeats;  // [repeat_count][first row, end row, how many more times those count in the moments]
  Index repeat_count;
};

struct Recurrence {
  const float* gates;    // [rows][directions][input, output, forget, cell][hidden]
  const float* weights;  // [directions][4 * hidden / kPanel][hidden][kPanel]
  float* state;          // [directions][output, cell][hidden]: read before the first row, written after the last
  float* out;            // [rows][directions][hidden]
  Index rows, hidden, directions;
};

struct VocoderKernels {
  void (*convolve)(const Convolution&, Workers&);
  void (*lstm)(const Recurrence&, Workers&);
};

struct Target {
  const char* name;
  const VocoderKernels* vocoder;
  const TransformerKernels* transformer;
};

// The targets this CPU can run, fastest first, ending with one that has no name.
const Target* supported_targets();

// Whether this CPU is a Zen 4, which works on a 512-bit vector in two halves.
bool has_half_width_units();

}  // namespace corevoice
