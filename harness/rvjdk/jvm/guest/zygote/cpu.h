/* What a program can learn about its CPU. describe.c writes it on the real one, and cpu.c shows it to a JVM. */
#ifndef RVJDK_CPU_H
#define RVJDK_CPU_H

#include <stdint.h>

enum { HWPROBE = 258, HWPROBE_KEYS = 64, VLENB = 0xC22 };

struct hwprobe_pair {
    int64_t key;
    uint64_t value;
};

struct cpu {
    uint64_t hwcap, hwcap2;
    /* 0 without V. */
    uint64_t vlenb;
    struct hwprobe_pair hwprobe[HWPROBE_KEYS];
};

/* From now on this process seems to run on the CPU that `file` describes. */
void pretend_cpu(const char *file);

#endif
