// Preloaded into a peer, makes the CPU look as if it had AVX2 but no AVX-512, since ONNX Runtime has no
// setting for that. The process asks Linux to trap its own CPUID instructions, and edits the answers.
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static bool trap_cpuid(bool trap) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, !trap) == 0; }

static void answer(int, siginfo_t*, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const unsigned char* instruction = reinterpret_cast<const unsigned char*>(registers[REG_RIP]);
  if (instruction[0] != 0x0f || instruction[1] != 0xa2) {
    signal(SIGSEGV, SIG_DFL);  // a real fault: let it happen again
    return;
  }
  const unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX];
  unsigned a, b, c, d;
  trap_cpuid(false);
  __cpuid_count(leaf, subleaf, a, b, c, d);
  trap_cpuid(true);
  if (leaf == 7 && subleaf == 0) b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start() {
  struct sigaction action = {};
  action.sa_sigaction = answer;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (!trap_cpuid(true)) _exit(3);
}
