// The Python boundary: checks every shape, then releases the GIL and runs the kernel.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <string>
#include <vector>

#include "kernels.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace corevoice {
namespace {

template <int Dims>
using Input = nb::ndarray<const float, nb::ndim<Dims>, nb::c_contig, nb::device::cpu>;
using Output = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void require(bool holds, const char* rule) {
  if (!holds) throw nb::value_error(rule);
}

template <class Array>
void require_activations(const Array& array) {
  require(array.shape(0) > 0, "activations need at least one row");
  require(array.shape(1) > 0 && array.shape(1) % kPanel == 0, "channels must be a multiple of 16");
}

template <class A, class B>
bool overlap(const A& a, const B& b) {
  return a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

template <class Array>
bool has_shape(const Array& array, size_t rows, size_t columns) {
  return array.shape(0) == rows && array.shape(1) == columns;
}

const float* per_channel(const Input<1>& values, size_t channels) {
  if (!values.is_valid()) return nullptr;
  require(values.size() == channels, "a per-channel array must have one value for each channel");
  return values.data();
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

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (auto target = supported_targets(); *target; ++target) names.push_back((*target)->name);
  return names;
}

const Target& find_target(const std::string& name) {
  for (auto target = supported_targets(); *target; ++target)
    if (name == (*target)->name) return **target;
  throw nb::value_error("this CPU cannot run that instruction set");
}

class Engine {
 public:
  Engine(const std::string& target, int threads) : target_(find_target(target)), workers_(threads) {
    require(threads >= 1, "at least one thread is needed");
  }

  void convolve(Input<2> x, Input<2> weights, Input<1> bias, Output out, const std::string& method, Index taps,
                Index dilation, Index pad, Input<1> scale, Input<1> shift, Input<1> snake_alpha, float leak, bool gelu,
                Input<2> residual, float gain, bool accumulate, Output moments) {
    const MethodShape& shape = find_method(method);
    const size_t inputs = x.shape(1), outputs = out.shape(1);
    require_activations(x);
    require_activations(out);
    require(dilation >= 1 && dilation <= kMostReach && pad >= 0 && pad <= kMostReach, "dilation or padding is out of range");
    require(taps >= shape.fewest_taps && taps <= shape.most_taps, "this method cannot take that many taps");
    require(has_shape(weights, shape.matrices ? shape.matrices : taps, inputs * outputs),
            "the weights do not fit the channels and the method");
    require(!overlap(x, out), "a convolution cannot write over its input");
    if (residual.is_valid()) {
      require(has_shape(residual, out.shape(0), outputs), "the residual must have the output's shape");
      require(residual.data() == out.data() || !overlap(residual, out), "the residual partly overlaps the output");
    }
    require(!moments.is_valid() || has_shape(moments, 2, outputs), "moments must be [2, channels]");
    run(target_.convolve,
        {x.data(), Index(x.shape(0)), Index(inputs), weights.data(), shape.method, taps, dilation, pad,
         per_channel(scale, inputs), per_channel(shift, inputs), per_channel(snake_alpha, inputs), leak,
         per_channel(bias, outputs), gelu, residual.data(), gain, accumulate, out.data(), Index(out.shape(0)),
         Index(outputs), moments.data()});
  }

  void lstm(Input<2> gates, Input<2> weights, Output out) {
    const size_t rows = out.shape(0), hidden = out.shape(1) / 2;
    require_activations(out);
    require(hidden % kPanel == 0, "the hidden size must be a multiple of 16");
    require(has_shape(gates, rows, 8 * hidden), "gates must be [rows, 8 * hidden]");
    require(has_shape(weights, 2, 4 * hidden * hidden), "the weights do not fit the hidden size");
    run(target_.lstm, {gates.data(), weights.data(), out.data(), Index(rows), Index(hidden)});
  }

  void attend(Input<2> qkv, Index heads, Output out) {
    const Index channels = out.shape(1);
    require_activations(out);
    require(has_shape(qkv, out.shape(0), 3 * channels), "qkv must be [rows, 3 * channels]");
    require(heads >= 1 && heads <= channels && channels % (heads * kPanel) == 0 && channels / heads <= kSlab,
            "a head's width must be a multiple of 16, up to 256");
    run(target_.attend, {qkv.data(), out.data(), Index(out.shape(0)), heads, channels / heads});
  }

  void layer_norm(Input<2> x, Input<1> scale, Input<1> shift, float epsilon, Output out) {
    const size_t rows = x.shape(0), channels = x.shape(1);
    require_activations(x);
    require(has_shape(out, rows, channels), "the output must have the input's shape");
    run(target_.layer_norm, {x.data(), per_channel(scale, channels), per_channel(shift, channels), out.data(), Index(rows),
                             Index(channels), epsilon});
  }

 private:
  template <class Job>
  void run(void (*kernel)(const Job&, Workers&), const Job& job) {
    nb::gil_scoped_release unlocked;
    std::lock_guard<Workers> exclusive(workers_);
    kernel(job, workers_);
  }

  const Target& target_;
  Workers workers_;
};

}  // namespace
}  // namespace corevoice

NB_MODULE(_native, module) {
  using corevoice::Engine;
  nb::set_leak_warnings(false);  // a daemon thread may still hold an engine at exit
  module.def("targets", corevoice::target_names);
  // Outputs are never converted: a converted copy would swallow the result.
  nb::class_<Engine>(module, "Engine")
      .def(nb::init<const std::string&, int>(), "target"_a, "threads"_a)
      .def("convolve", &Engine::convolve, "x"_a, "weights"_a, "bias"_a, "out"_a.noconvert(), "method"_a, "taps"_a,
           "dilation"_a, "pad"_a, "scale"_a.none(), "shift"_a.none(), "snake_alpha"_a.none(), "leak"_a, "gelu"_a,
           "residual"_a.none(), "gain"_a, "accumulate"_a, "moments"_a.noconvert().none())
      .def("lstm", &Engine::lstm, "gates"_a, "weights"_a, "out"_a.noconvert())
      .def("attend", &Engine::attend, "qkv"_a, "heads"_a, "out"_a.noconvert())
      .def("layer_norm", &Engine::layer_norm, "x"_a, "scale"_a, "shift"_a, "epsilon"_a, "out"_a.noconvert());
}
