// Bindings of the linear layer, attention, the depthwise convolution and norms. What stays the same from token to token is
// checked once and kept in an object, since taking an array costs as much as a small product.
#include <initializer_list>
#include <utility>

#include "boundary.h"

namespace corevoice {
namespace {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

template <class Value>
Value named(const std::string& name, std::initializer_list<std::pair<const char*, Value>> values) {
  for (const auto& [known, value] : values)
    if (name == known) return value;
  throw nb::value_error(("unknown: " + name).c_str());
}

Format format_named(const std::string& name) {
  return named<Format>(name, {{"fp32", Format::fp32}, {"fp16", Format::fp16}, {"bf16", Format::bf16},
                              {"bf16_products", Format::bf16_products}, {"int8", Format::int8}, {"int4", Format::int4},
                              {"int7", Format::int7}});
}

struct HeldNorm {
  HeldNorm() = default;
  HeldNorm(Input<1> scale, Input<1> shift, float epsilon, bool centred)
      : scale(scale), shift(shift), norm{scale.data(), per_channel(shift, scale.size()), epsilon, centred} {}

  static Norm over(const HeldNorm* held, size_t channels) {
    if (!held) return {};
    per_channel(held->scale, channels);
    return held->norm;
  }

  Input<1> scale, shift;
  Norm norm{};
};

struct HeldLayer {
  HeldLayer(Input<2, uint8_t> weights, const std::string& format, Index inputs, Index outputs, Input<1> bias,
            const HeldNorm* norm, const std::string& activation)
      : weights(weights), bias(bias), norm(norm ? *norm : HeldNorm()) {
    const auto after = named<Activation>(activation, {{"none", Activation::none}, {"gelu", Activation::gelu}, {"relu", Activation::relu},
                                                      {"tanh", Activation::tanh}, {"silu", Activation::silu}, {"glu", Activation::glu},
                                                      {"swiglu", Activation::swiglu}});
    require(inputs > 0 && outputs > 0, "a layer needs inputs and outputs");
    const bool gated = after == Activation::glu || after == Activation::swiglu;
    const Index panels = ceil_div(outputs, gated ? kLinearPanel / 2 : kLinearPanel);
    layer = {weights.data(), format_named(format), inputs, outputs, panels, per_channel(bias, panels * kLinearPanel),
             HeldNorm::over(norm, inputs), after};
    require(has_shape(weights, panels, panel_bytes(layer.format, inputs)),
            "the weights do not fit the layer's size and format");
  }

  Input<2, uint8_t> weights;
  Input<1> bias;
  HeldNorm norm;
  Layer layer;
};

struct HeldCache {
  HeldCache(Writable<2, uint8_t> keys, Writable<2, uint8_t> values, const std::string& format, Index width, Index capacity,
            Input<1> log2_counts)
      : keys(keys), values(values), log2_counts(log2_counts),
        cache{keys.data(), values.data(), format_named(format), Index(keys.shape(0)), width, capacity,
              per_channel(log2_counts, capacity)} {
    require(cache.format <= Format::fp16, "a cache holds fp32 or fp16");
    require(cache.heads > 0 && width > 0 && capacity > 0 && capacity % kLinearPanel == 0, "a cache's capacity must be a multiple of 32");
    const Index bytes = capacity * (cache.format == Format::fp32 ? 4 : 2);
    require(has_shape(keys, cache.heads, ceil_div(width, 4) * 4 * bytes) &&
                has_shape(values, cache.heads, ceil_div(width, kLinearPanel) * kLinearPanel * bytes),
            "the keys and values do not fit the cache's size");
  }

  Writable<2, uint8_t> keys, values;
  Input<1> log2_counts;
  Cache cache;
};

using Rows = nb::ndarray<const float, nb::ndim<2>, nb::device::cpu>;

// Fills the columns of `out` from `column` on.
void linear(Engine& engine, const HeldLayer& held, Rows x, Output out, Index column, Input<2> residual) {
  const Layer& layer = held.layer;
  require(x.shape(0) > 0 && Index(x.shape(1)) == layer.inputs, "the input must be [rows, the layer's inputs]");
  require(x.stride(1) == 1 || layer.inputs == 1, "a row of the input must lie in one piece");
  require(out.shape(0) == x.shape(0) && column >= 0 && column <= Index(out.shape(1)) - layer.outputs,
          "the output must have the input's rows, and room for the layer's outputs");
  require_residual(residual, out);
  engine.run(engine.target.transformer->linear,
             {layer, x.data(), Index(x.shape(0)), x.stride(0), residual.is_valid() ? residual.data() + column : nullptr,
              out.data() + column, Index(out.shape(1))});
}

void attend(Engine& engine, const HeldCache& held, Index length, Input<2> x, Index heads, Index reach, const HeldNorm* query_norm,
            const HeldNorm* key_norm, Input<2> rotation, bool adjacent_pairs, Output out, Writable<3> probabilities) {
  const Cache& cache = held.cache;
  const Index rows = x.shape(0), channels = x.shape(1);
  require(heads >= 0 && heads <= channels && heads % cache.heads == 0, "the query heads must be a multiple of the cache's");
  const bool appends = channels == (heads + 2 * cache.heads) * cache.width;
  require(rows > 0 && channels > 0 && (appends || channels == heads * cache.width), "a row must hold queries, keys and values, or queries alone");
  require(length >= 0 && length <= cache.capacity - (appends ? rows : 0), "the cache is full");
  require(appends || length > 0, "the cache is empty");
  require(reach >= 0 && (appends || reach == 0), "only rows that join the cache have a reach");
  const Index rotary = rotation.is_valid() ? rotation.shape(1) : 0;
  require(!rotation.is_valid() || (Index(rotation.shape(0)) == rows && rotary % 2 == 0 && rotary <= cache.width),
          "the rotation must be [rows, an even number up to the width]");
  require(heads == 0 || (out.is_valid() && has_shape(out, rows, heads * cache.width) && !overlap(x, out)),
          "the output must be [rows, heads * width], apart from the input");
  require(!probabilities.is_valid() || (has_shape(probabilities, heads, rows) && Index(probabilities.shape(2)) == length + (appends ? rows : 0)),
          "probabilities must be [heads, rows, positions]");
  engine.run(engine.target.transformer->attend,
             {cache, length, x.data(), rows, channels, heads, appends, reach, HeldNorm::over(query_norm, cache.width),
              HeldNorm::over(key_norm, cache.width), rotation.data(), rotary, adjacent_pairs, out.data(), probabilities.data()});
}

void attend_relative(Engine& engine, Input<2> qkv, Input<2> positions, Input<2> position_values, Input<2> content_bias,
                     Input<2> position_bias, Output out) {
  const Index rows = qkv.shape(0), heads = content_bias.shape(0), width = content_bias.shape(1);
  require(heads > 0 && width > 0 && has_shape(position_bias, heads, width), "both biases must be [heads, width]");
  require(rows > 0 && Index(qkv.shape(1)) == 3 * heads * width, "a row must hold queries, keys and values");
  const Index reach = positions.shape(0) / 2;
  require(has_shape(positions, 2 * reach + 1, heads * width), "the positions must be [an odd number, heads * width]");
  require(!position_values.is_valid() || has_shape(position_values, 2 * reach + 1, heads * width), "each position must have a value");
  require(has_shape(out, rows, heads * width) && !overlap(qkv, out), "the output must be [rows, heads * width], apart from the input");
  engine.run(engine.target.transformer->attend_relative,
             {qkv.data(), positions.data(), position_values.data(), content_bias.data(), position_bias.data(), rows, reach, heads, width, out.data()});
}

void depthwise(Engine& engine, Input<3> x, Input<3> weights, Input<1> bias, Index stride, bool silu, Writable<3> out) {
  const Index rows = x.shape(0), columns = x.shape(1), channels = x.shape(2);
  require(x.size() > 0 && stride > 0, "the input must not be empty, and the stride must be positive");
  require(weights.shape(0) % 2 && weights.shape(1) % 2 && Index(weights.shape(2)) == channels,
          "the weights must be [an odd number, an odd number, channels]");
  require(has_shape(out, ceil_div(rows, stride), ceil_div(columns, stride)) && Index(out.shape(2)) == channels && !overlap(x, out),
          "the output must be [rows / stride, columns / stride, channels], apart from the input");
  engine.run(engine.target.transformer->depthwise,
             {x.data(), weights.data(), per_channel(bias, channels), rows, columns, channels, Index(weights.shape(0)),
              Index(weights.shape(1)), stride, silu, out.data()});
}

void stem(Engine& engine, Input<2> x, Input<2> first, Input<1> first_bias, Input<2> second, Input<1> second_bias, Writable<3> out) {
  const Index rows = x.shape(0), columns = x.shape(1), channels = out.shape(2);
  require(x.size() > 0 && channels > 0 && channels % 16 == 0, "the input must not be empty, and the channels a multiple of 16");
  require(has_shape(first, 9, channels) && has_shape(second, 9, channels), "the taps must be [9, channels]");
  require(has_shape(out, ceil_div(rows, 4), ceil_div(columns, 4)) && !overlap(x, out),
          "the output must be [rows / 4, columns / 4, channels], apart from the input");
  engine.run(engine.target.transformer->stem, {x.data(), first.data(), second.data(), per_channel(first_bias, channels),
                                               per_channel(second_bias, channels), rows, columns, channels, out.data()});
}

void normalise(Engine& engine, const HeldNorm& held, Input<2> x, bool gelu, Output out) {
  require(has_shape(out, x.shape(0), x.shape(1)), "the output must have the input's shape");
  engine.run(engine.target.transformer->normalise,
             {x.data(), HeldNorm::over(&held, x.shape(1)), out.data(), Index(x.shape(0)), Index(x.shape(1)), gelu});
}

void quantise(Engine& engine, Input<2> weights, const std::string& name, Writable<2, uint8_t> out) {
  const Format format = format_named(name);
  const Index panels = weights.shape(0) / kLinearPanel, inputs = padded_inputs(format, weights.shape(1));
  require(format >= Format::int8, "only int8, int7 and int4 are quantised");
  require(has_shape(weights, panels * kLinearPanel, inputs), "the weights must be whole panels and blocks");
  require(has_shape(out, panels, panel_bytes(format, inputs)), "the output does not fit the weights");
  engine.run(engine.target.transformer->quantise, {weights.data(), format, panels, inputs, out.data()});
}

uint32_t sweep(Engine& engine, Input<1, uint8_t> bytes) {
  require(bytes.size() % 64 == 0, "the size must be a multiple of 64");
  uint32_t sum;
  engine.run(engine.target.transformer->sweep, {bytes.data(), Index(bytes.size()), &sum});
  return sum;
}

double peak(Engine& engine, Index rounds) {
  double operations;
  engine.run(engine.target.transformer->peak, {rounds, &operations});
  return operations;
}

}  // namespace

void bind_transformer(nb::module_& module, nb::class_<Engine>& engine) {
  using namespace nb::literals;
  nb::tuple levels = nb::steal<nb::tuple>(PyTuple_New(16));
  for (int i = 0; i < 16; ++i) PyTuple_SetItem(levels.ptr(), i, PyLong_FromLong(kLevels[i]));
  module.attr("LEVELS") = levels;
  module.def("padded_inputs", [](const std::string& format, Index inputs) { return padded_inputs(format_named(format), inputs); });
  module.def("panel_bytes", [](const std::string& format, Index inputs) { return panel_bytes(format_named(format), inputs); });
  nb::class_<HeldNorm>(module, "Norm")
      .def(nb::init<Input<1>, Input<1>, float, bool>(), "scale"_a, "shift"_a.none(), "epsilon"_a, "centred"_a);
  nb::class_<HeldLayer>(module, "Layer")
      .def(nb::init<Input<2, uint8_t>, const std::string&, Index, Index, Input<1>, const HeldNorm*, const std::string&>(),
           "weights"_a, "format"_a, "inputs"_a, "outputs"_a, "bias"_a.none(), "norm"_a.none(), "activation"_a);
  nb::class_<HeldCache>(module, "Cache")
      .def(nb::init<Writable<2, uint8_t>, Writable<2, uint8_t>, const std::string&, Index, Index, Input<1>>(), "keys"_a.noconvert(),
           "values"_a.noconvert(), "format"_a, "width"_a, "capacity"_a, "log2_counts"_a.none() = nb::none());
  engine.def("linear", linear, "layer"_a, "x"_a.noconvert(), "out"_a.noconvert(), "column"_a, "residual"_a.none())
      .def("attend_cached", attend, "cache"_a, "length"_a, "x"_a, "heads"_a, "reach"_a, "query_norm"_a.none(), "key_norm"_a.none(),
           "rotation"_a.none(), "adjacent_pairs"_a, "out"_a.noconvert().none(), "probabilities"_a.noconvert().none())
      .def("attend_relative", attend_relative, "qkv"_a, "positions"_a, "position_values"_a.none(), "content_bias"_a, "position_bias"_a,
           "out"_a.noconvert())
      .def("depthwise", depthwise, "x"_a, "weights"_a, "bias"_a, "stride"_a, "silu"_a, "out"_a.noconvert())
      .def("stem", stem, "x"_a, "first"_a, "first_bias"_a, "second"_a, "second_bias"_a, "out"_a.noconvert())
      .def("normalise", normalise, "norm"_a, "x"_a, "gelu"_a, "out"_a.noconvert())
      .def("quantise", quantise, "weights"_a, "format"_a, "out"_a.noconvert())
      .def("sweep", sweep, "bytes"_a)
      .def("peak", peak, "rounds"_a);
}

}  // namespace corevoice
