// Bindings of the convolution and the LSTM.
#include "boundary.h"

namespace corevoice {
namespace {

template <class Array>
void require_activations(const Array& array) {
  require(array.shape(0) > 0, "activations need at least one row");
  require(array.shape(1) > 0 && array.shape(1) % kPanel == 0, "channels must be a multiple of 16");
}

constexpr Index kMostReach = 1 << 16;

struct MethodShape {
  const char* name;
  Method method;
  Index matrices;  // zero for one per tap
  Index fewest_taps, most_taps;
};

const MethodShape& find_method(const std::string& name) {
  static const MethodShape methods[] = {{"direct", Method::direct, 0, 1, kMostReach},
                                        {"winograd8", Method::winograd8, 8, 2, 7},
                                        {"winograd8_lean", Method::winograd8_lean, 0, 2, 3},
                                        {"fft16", Method::fft16, 25, 2, 16},
                                        {"fft32", Method::fft32, 49, 2, 32}};
  for (const MethodShape& method : methods)
    if (name == method.name) return method;
  throw nb::value_error("unknown convolution method");
}

void convolve(Engine& engine, Input<2> x, Input<2> weights, Input<2> steps, Input<2, uint32_t> column_sums, Input<1> bias,
              Output out, const std::string& method, Index taps, Index dilation, Index pad, Input<1> scale, Input<1> shift,
              Input<1> snake_alpha, float leak, bool gelu, Input<2> residual, float gain, bool accumulate, Output moments,
              Input<2, double> repeats) {
  const MethodShape& shape = find_method(method);
  const size_t inputs = x.shape(1), outputs = out.shape(1);
  require_activations(x);
  require_activations(out);
  require(dilation >= 1 && dilation <= kMostReach && pad >= 0 && pad <= kMostReach, "dilation or padding is out of range");
  require(taps >= shape.fewest_taps && taps <= shape.most_taps, "this method cannot take that many taps");
  const size_t matrices = shape.matrices ? shape.matrices : taps;
  const size_t depth = column_sums.is_valid() ? inputs / 4 : steps.is_valid() ? int16_words(inputs) : inputs;
  if (column_sums.is_valid()) {
    require(steps.is_valid() && shape.method >= Method::fft16 && inputs % kInt8SlabChannels == 0,
            "int8 needs steps, an FFT method and a multiple of 128 channels");
    require(has_shape(column_sums, matrices, inputs / kInt8SlabChannels * outputs), "the columns' sums do not fit the channels");
  }
  require(has_shape(weights, matrices, depth * outputs), "the weights do not fit the channels and the method");
  require(!steps.is_valid() || (has_shape(steps, matrices, outputs) && shape.method != Method::winograd8_lean),
          "the steps do not fit the channels and the method");
  require(!overlap(x, out), "a convolution cannot write over its input");
  require_residual(residual, out);
  require(!moments.is_valid() || has_shape(moments, 2, outputs), "moments must be [2, channels]");
  const Index repeat_count = repeats.is_valid() ? repeats.shape(0) : 0;
  require(repeat_count == 0 || repeats.shape(1) == 3, "repeats must be [spans, 3]");
  for (const double* span = repeats.data(); span != repeats.data() + 3 * repeat_count; span += 3)
    require(0 <= span[0] && span[0] <= span[1] && span[1] <= out.shape(0), "repeated rows must lie in the output");
  engine.run(engine.target.vocoder->convolve,
      {x.data(), Index(x.shape(0)), Index(inputs), weights.data(), steps.data(), column_sums.data(), shape.method, taps, dilation, pad,
       per_channel(scale, inputs), per_channel(shift, inputs), per_channel(snake_alpha, inputs), leak,
       per_channel(bias, outputs), gelu, residual.data(), gain, accumulate, out.data(), Index(out.shape(0)),
       Index(outputs), moments.data(), repeats.data(), repeat_count});
}

void lstm(Engine& engine, Input<2> gates, Input<2> weights, Output state, Output out) {
  const size_t rows = out.shape(0), directions = weights.shape(0);
  require(directions == 1 || directions == 2, "an LSTM has one direction or two");
  const size_t hidden = out.shape(1) / directions;
  require_activations(out);
  require(hidden % kPanel == 0, "the hidden size must be a multiple of 16");
  require(has_shape(gates, rows, 4 * directions * hidden), "gates must be [rows, directions * 4 * hidden]");
  require(weights.shape(1) == 4 * hidden * hidden, "the weights do not fit the hidden size");
  require(has_shape(state, directions, 2 * hidden), "the state must be [directions, 2 * hidden]");
  engine.run(engine.target.vocoder->lstm,
             {gates.data(), weights.data(), state.data(), out.data(), Index(rows), Index(hidden), Index(directions)});
}

}  // namespace

void bind_vocoder(nb::class_<Engine>& engine) {
  using namespace nb::literals;
  engine
      .def("convolve", convolve, "x"_a, "weights"_a, "steps"_a.none(), "column_sums"_a.none(), "bias"_a,
           "out"_a.noconvert(), "method"_a, "taps"_a,
           "dilation"_a, "pad"_a, "scale"_a.none(), "shift"_a.none(), "snake_alpha"_a.none(), "leak"_a, "gelu"_a,
           "residual"_a.none(), "gain"_a, "accumulate"_a, "moments"_a.noconvert().none(), "repeats"_a.none())
      .def("lstm", lstm, "gates"_a, "weights"_a, "state"_a.noconvert(), "out"_a.noconvert());
}

}  // namespace corevoice
