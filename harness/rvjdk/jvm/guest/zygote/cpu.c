/* Answers a JVM's questions about its CPU. libjvm.so binds to these functions before the C library's.

   The zygote runs on the poorest CPU. So an instruction either does what it does on every CPU, or ends the JVM. */
#include "cpu.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <ucontext.h>
#include <unistd.h>

#include "../fail.h"

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))

enum { CSRR = 0x2073, RD_SHIFT = 7, RD_MASK = 31 };

static struct cpu cpu;
static const char *description;
/* What the JVM believes to be the action for SIGILL. */
static struct sigaction believed;
static typeof(&syscall) real_syscall;
static typeof(&sigaction) real_sigaction;
static typeof(&getauxval) real_getauxval;
static typeof(&fopen) real_fopen;

/* Before the constructors of any library. */
static void find_real_functions(void) {
    real_syscall = REAL(syscall);
    real_sigaction = REAL(sigaction);
    real_getauxval = REAL(getauxval);
    real_fopen = REAL(fopen);
}
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = find_real_functions;

static void on_illegal_instruction(int, siginfo_t *, void *context) {
    unsigned long *registers = ((ucontext_t *)context)->uc_mcontext.__gregs;
    uint32_t word;
    memcpy(&word, (const void *)registers[REG_PC], sizeof word);
    unsigned rd = word >> RD_SHIFT & RD_MASK;
    if (cpu.vlenb == 0 || rd == 0 || word != ((uint32_t)VLENB << 20 | rd << RD_SHIFT | CSRR)) {
        give_up("the JVM ran an instruction that not every CPU has");
    }
    registers[rd] = cpu.vlenb;
    registers[REG_PC] += sizeof word;
}

void pretend_cpu(const char *file) {
    int in = open(file, O_RDONLY);
    if (in < 0 || read(in, &cpu, sizeof cpu) != sizeof cpu) give_up("cannot read the description of the CPU");
    close(in);
    description = file;
    believed = (struct sigaction){.sa_handler = SIG_DFL};
    real_sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_illegal_instruction, .sa_flags = SA_SIGINFO}, NULL);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (number != SIGILL) return real_sigaction(number, action, old);
    struct sigaction before = believed;
    if (action != NULL) believed = *action;
    if (old != NULL) *old = before;
    return 0;
}

unsigned long getauxval(unsigned long type) {
    if (type != AT_HWCAP && type != AT_HWCAP2) return real_getauxval(type);
    if (description == NULL) give_up("a library asks about the CPU as it is loaded");
    return type == AT_HWCAP ? cpu.hwcap : cpu.hwcap2;
}

/* glibc has this since 2.40. */
int __riscv_hwprobe(struct hwprobe_pair *pairs, size_t count, size_t cpu_count, const void *, unsigned flags) {
    if (description == NULL || cpu_count != 0 || flags != 0) give_up("an unusual call of hwprobe");
    for (struct hwprobe_pair *pair = pairs; pair < pairs + count; pair++) {
        if ((uint64_t)pair->key >= HWPROBE_KEYS) give_up("an unusual key for hwprobe");
        *pair = cpu.hwprobe[pair->key];
    }
    return 0;
}

long syscall(long number, ...) {
    long words[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++) words[i] = va_arg(list, long);
    va_end(list);
    if (number == HWPROBE) return __riscv_hwprobe((void *)words[0], words[1], words[2], (void *)words[3], words[4]);
    return real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

FILE *fopen(const char *path, const char *mode) {
    if (strcmp(path, "/proc/cpuinfo") != 0) return real_fopen(path, mode);
    FILE *file = description != NULL ? real_fopen(description, mode) : NULL;
    if (file == NULL || fseek(file, sizeof cpu, SEEK_SET) != 0) give_up("cannot stand in for /proc/cpuinfo");
    return file;
}

FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }
