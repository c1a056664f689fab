/* Preloaded, this hides AVX-512, VNNI and AMX from a process and its children, so that libraries take
 * the paths that they would on most laptops. ONNX Runtime has no setting for that.
 * It needs x86-64 Linux with `cpuid_fault` among the flags in /proc/cpuinfo. */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    unsigned leaf = r[REG_RAX], part = r[REG_RCX], a, b, c, d;
    if (*(unsigned short *)r[REG_RIP] != 0xA20F) { /* not CPUID, so a real fault */
        signal(SIGSEGV, SIG_DFL);
        return;
    }
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, part, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == 7 && part == 0) b &= ~0xDC230000u, c &= ~0x00005842u, d &= ~0x03C0010Cu;
    if (leaf == 7 && part == 1) a = d = 0;
    r[REG_RAX] = a, r[REG_RBX] = b, r[REG_RCX] = c, r[REG_RDX] = d, r[REG_RIP] += 2;
}

__attribute__((constructor)) static void begin(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        perror("This machine cannot be held to AVX2");
        _exit(1);
    }
}
