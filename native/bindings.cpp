// The Python module. Each binding checks every shape, then releases the GIL and runs its kernel.
#include <nanobind/stl/vector.h>

#include <vector>

#include "boundary.h"

namespace corevoice {
namespace {

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (auto target = supported_targets(); target->name; ++target) names.push_back(target->name);
  return names;
}

const Target& find_target(const std::string& name) {
  for (auto target = supported_targets(); target->name; ++target)
    if (name == target->name) return *target;
  throw nb::value_error("this CPU cannot run that instruction set");
}

}  // namespace

Engine::Engine(const std::string& name, int threads) : target(find_target(name)), workers(threads) {
  require(threads >= 1, "at least one thread is needed");
}

}  // namespace corevoice

NB_MODULE(_native, module) {
  using namespace nb::literals;
  nb::set_leak_warnings(false);  // a daemon thread may still hold an engine at exit
  module.def("targets", corevoice::target_names);
  nb::class_<corevoice::Engine> engine(module, "Engine");
  engine.def(nb::init<const std::string&, int>(), "target"_a, "threads"_a);
  corevoice::bind_vocoder(engine);
  corevoice::bind_transformer(module, engine);
}
