/* What /proc/cpuinfo does not say of a core, from hwprobe and from trying it. board/description.py reads the lines. */
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "helper.h"

#define VECTOR(code) ".option push\n.option arch, +v\n" code "\n.option pop"

enum { HWPROBE = 258, SCALAR_SPEED = 5, ZICBOZ_BLOCK = 6, VECTOR_SPEED = 10, TRAPPED = -1 };

static sigjmp_buf before;
static long memory[8];

static void on_fault(int) { siglongjmp(before, 1); }

static void on_breakpoint(int, siginfo_t *, void *context) {
    ((ucontext_t *)context)->uc_mcontext.__gregs[REG_PC] += 2;
    __asm__ volatile(VECTOR("vsetivli zero, 1, e8, m1, ta, ma\n vmv.v.i v1, 0"));
}

static long misaligned_scalar(void) {
    __asm__ volatile("ld t0, 1(%0)\n sd t0, 17(%0)" : : "r"(memory) : "t0", "memory");
    return 1;
}

static long misaligned_vector(void) {
    __asm__ volatile(VECTOR("vsetivli zero, 2, e64, m1, ta, ma\n vle64.v v1, (%0)\n vse64.v v1, (%0)") : : "r"((char *)memory + 1) : "memory");
    return 1;
}

static long vlenb(void) {
    long bytes;
    __asm__ volatile(VECTOR("csrr %0, vlenb") : "=r"(bytes));
    return bytes;
}

#define SECOND_ELEMENT "vsetivli zero, 2, e64, m1, ta, ma\n vslidedown.vi v2, v1, 1\n vmv.x.s %0, v2"
#define CLEARED "vsetivli zero, 2, e64, m1, ta, ma\n vmv.v.i v0, 0\n vmv.v.i v1, 0\n"

static long tail_ones(void) {
    long element;
    __asm__ volatile(VECTOR(CLEARED "vsetivli zero, 1, e64, m1, ta, ma\n vadd.vi v1, v1, 0\n" SECOND_ELEMENT) : "=r"(element));
    return element != 0;
}

static long mask_ones(void) {
    long element;
    __asm__ volatile(VECTOR(CLEARED "vadd.vi v1, v1, 0, v0.t\n" SECOND_ELEMENT) : "=r"(element));
    return element != 0;
}

static long half_vl(void) {
    long most, vl;
    __asm__ volatile(VECTOR("vsetvli %0, zero, e8, m1, ta, ma\n addi %1, %0, 2\n vsetvli %1, %1, e8, m1, ta, ma") : "=&r"(most), "=&r"(vl));
    return vl != most;
}

/* Some kernels do not put the vector registers back after a signal, and each of rvjdk's traps is one. */
static long keeps_vectors(void) {
    long element, vl;
    __asm__ volatile(VECTOR(CLEARED "vmv.v.i v1, 7\n c.ebreak\n csrr %1, vl\n" SECOND_ELEMENT) : "=&r"(element), "=&r"(vl));
    return element == 7 && vl == 2;
}

static void try(const char *name, long (*experiment)(void)) {
    printf(" %s=%ld", name, sigsetjmp(before, 1) == 0 ? experiment() : TRAPPED);
}

/* 0 if the kernel does not know. */
static void ask_kernel(const char *name, long key, const cpu_set_t *core) {
    long pair[2] = {key, 0};
    printf(" %s=%ld", name, syscall(HWPROBE, pair, 1, sizeof *core, core, 0) == 0 && pair[0] == key ? pair[1] : 0);
}

static void describe(size_t number) {
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(number, &core);
    if (sched_setaffinity(0, sizeof core, &core) != 0) return;
    signal(SIGILL, on_fault), signal(SIGBUS, on_fault), signal(SIGSEGV, on_fault);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_breakpoint, .sa_flags = SA_SIGINFO}, NULL);
    printf("core=%zu", number);
    ask_kernel("scalar_speed", SCALAR_SPEED, &core);
    ask_kernel("vector_speed", VECTOR_SPEED, &core);
    ask_kernel("cache_block", ZICBOZ_BLOCK, &core);
    try("misaligned_scalar", misaligned_scalar);
    if (getauxval(AT_HWCAP) & 1 << ('V' - 'A')) {
        try("vlenb", vlenb);
        try("misaligned_vector", misaligned_vector);
        try("tail_ones", tail_ones);
        try("mask_ones", mask_ones);
        try("half_vl", half_vl);
        try("keeps_vectors", keeps_vectors);
    }
    printf("\n");
    fflush(stdout);
}

/* Each has a process of its own, since one that has used vectors may be unable to move to a core with another VLEN. */
void describe_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    for (size_t number = 0; number < CPU_SETSIZE; number++) {
        if (!CPU_ISSET(number, &allowed)) continue;
        if (fork() == 0) describe(number), _exit(0);
        wait(NULL);
    }
}
