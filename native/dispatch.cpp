// Finds which of the compiled targets this CPU and its operating system can run.
#include <vector>

#include "kernels.h"

#ifdef COREVOICE_X86
#include <cpuid.h>
#endif

namespace corevoice {

namespace portable { extern const Target target; }
namespace avx2 { extern const Target target; }
namespace avx512 { extern const Target target; }
namespace neon { extern const Target target; }

namespace {

#ifdef COREVOICE_X86
bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

void add_x86_targets(std::vector<const Target*>& found) {
  unsigned a, b, c, d;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return;
  unsigned saved_registers;  // which register files the operating system preserves
  asm volatile("xgetbv" : "=a"(saved_registers), "=d"(d) : "c"(0));
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return;
  if (!has_all(b, bit_AVX2) || !has_all(saved_registers, 0x06)) return;
  if (has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL) && has_all(saved_registers, 0xe6))
    found.push_back(&avx512::target);
  found.push_back(&avx2::target);
}
#endif

std::vector<const Target*> detect() {
  std::vector<const Target*> found;
#ifdef COREVOICE_X86
  add_x86_targets(found);
#endif
#ifdef COREVOICE_ARM64
  found.push_back(&neon::target);
#endif
  found.push_back(&portable::target);
  found.push_back(nullptr);
  return found;
}

}  // namespace

const Target* const* supported_targets() {
  static const std::vector<const Target*> targets = detect();
  return targets.data();
}

}  // namespace corevoice
