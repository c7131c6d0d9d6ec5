// Finds which of the compiled targets this CPU and its operating system can run.
#include "kernels.h"

#if defined(COREVOICE_X86)
#include <cpuid.h>
#elif defined(COREVOICE_ARM64) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include <vector>

#define COREVOICE_DECLARE(target) \
  namespace target { extern const VocoderKernels vocoder; extern const TransformerKernels transformer; }

namespace corevoice {

COREVOICE_DECLARE(portable)
COREVOICE_DECLARE(ssse3)
COREVOICE_DECLARE(avx2)
COREVOICE_DECLARE(avx2_vnni)
COREVOICE_DECLARE(avx512)
COREVOICE_DECLARE(avx512_vnni)
COREVOICE_DECLARE(avx512_bf16)
COREVOICE_DECLARE(neon)
COREVOICE_DECLARE(neon_dot)

namespace {

#ifdef COREVOICE_X86
bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// AMD's family 19h is Zen 3 and Zen 4, of which only the second has AVX-512.
bool is_amd_family_19h() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  __get_cpuid(0, &a, &b, &c, &d);
  if (b != signature_AMD_ebx) return false;
  __get_cpuid(1, &a, &b, &c, &d);
  return (a >> 8 & 0xf) + (a >> 20 & 0xff) == 0x19;
}

// Slowest first.
void add_x86_targets(std::vector<Target>& found) {
  unsigned a, b, c, d;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_SSSE3)) return;
  found.push_back({"portable+ssse3", &portable::vocoder, &ssse3::transformer});
  if (!has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return;
  unsigned saved_registers;  // which register files the operating system preserves
  asm volatile("xgetbv" : "=a"(saved_registers), "=d"(d) : "c"(0));
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return;
  if (!has_all(b, bit_AVX2) || !has_all(saved_registers, 0x06)) return;
  found.push_back({"avx2", &avx2::vocoder, &avx2::transformer});

  constexpr unsigned kAvxVnni = 1 << 4, kAvx512Bf16 = 1 << 5;
  unsigned newer = 0, unused;
  if (a >= 1) __get_cpuid_count(7, 1, &newer, &unused, &unused, &unused);
  if (has_all(newer, kAvxVnni)) found.push_back({"avx2+vnni", &avx2_vnni::vocoder, &avx2_vnni::transformer});
  if (!has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL) || !has_all(saved_registers, 0xe6)) return;
  found.push_back({"avx512", &avx512::vocoder, &avx512::transformer});
  if (!has_all(c, bit_AVX512VNNI)) return;
  found.push_back({"avx512+vnni", &avx512_vnni::vocoder, &avx512_vnni::transformer});
  if (has_all(newer, kAvx512Bf16)) found.push_back({"avx512+vnni+bf16", &avx512_vnni::vocoder, &avx512_bf16::transformer});
}
#endif

#ifdef COREVOICE_ARM64
bool has_dot_products() {
#if defined(__APPLE__)
  return true;  // every Mac with an ARM processor has them
#elif defined(__linux__)
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#else
  return false;
#endif
}
#endif

std::vector<Target> detect() {
  std::vector<Target> found = {{nullptr, nullptr, nullptr}, {"portable", &portable::vocoder, &portable::transformer}};
#ifdef COREVOICE_X86
  add_x86_targets(found);
#endif
#ifdef COREVOICE_ARM64
  found.push_back({"neon", &neon::vocoder, &neon::transformer});
  if (has_dot_products()) found.push_back({"neon+dot", &neon::vocoder, &neon_dot::transformer});
#endif
  return {found.rbegin(), found.rend()};
}

}  // namespace

bool has_half_width_units() {
#ifdef COREVOICE_X86
  static const bool has = is_amd_family_19h();
  return has;
#else
  return false;
#endif
}

const Target* supported_targets() {
  static const std::vector<Target> targets = detect();
  return targets.data();
}

}  // namespace corevoice
