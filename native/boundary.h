// What the Python bindings share: array types, checks, and running a kernel without the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <mutex>
#include <string>

#include "kernels.h"

namespace nb = nanobind;

namespace corevoice {

template <int Dims, class Value = float>
using Input = nb::ndarray<const Value, nb::ndim<Dims>, nb::c_contig, nb::device::cpu>;
template <int Dims, class Value = float>
using Writable = nb::ndarray<Value, nb::ndim<Dims>, nb::c_contig, nb::device::cpu>;
using Output = Writable<2>;

inline void require(bool holds, const char* rule) {
  if (!holds) throw nb::value_error(rule);
}

template <class A, class B>
bool overlap(const A& a, const B& b) {
  return a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

template <class Array>
bool has_shape(const Array& array, size_t rows, size_t columns) {
  return array.shape(0) == rows && array.shape(1) == columns;
}

inline const float* per_channel(const Input<1>& values, size_t channels) {
  if (!values.is_valid()) return nullptr;
  require(values.size() == channels, "a per-channel array must have one value for each channel");
  return values.data();
}

inline void require_residual(const Input<2>& residual, const Output& out) {
  if (!residual.is_valid()) return;
  require(has_shape(residual, out.shape(0), out.shape(1)), "the residual must have the output's shape");
  require(residual.data() == out.data() || !overlap(residual, out), "the residual partly overlaps the output");
}

struct Engine {
  Engine(const std::string& target, int threads);

  template <class Job>
  void run(void (*kernel)(const Job&, Workers&), const Job& job) {
    nb::gil_scoped_release unlocked;
    std::lock_guard<Workers> exclusive(workers);
    kernel(job, workers);
  }

  const Target& target;
  Workers workers;
};

// Outputs are never converted: a converted copy would swallow the result.
void bind_vocoder(nb::class_<Engine>& engine);
void bind_transformer(nb::module_& module, nb::class_<Engine>& engine);

}  // namespace corevoice
