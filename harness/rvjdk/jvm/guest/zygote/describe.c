/* Writes a `struct cpu`, and then /proc/cpuinfo, to the file that it is given. */
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cpu.h"

int main(int, char **arguments) {
    struct cpu cpu = {.hwcap = getauxval(AT_HWCAP), .hwcap2 = getauxval(AT_HWCAP2)};
    if (cpu.hwcap >> ('V' - 'A') & 1) __asm__ volatile("csrr %0, %1" : "=r"(cpu.vlenb) : "i"(VLENB));
    for (int key = 0; key < HWPROBE_KEYS; key++) cpu.hwprobe[key].key = key;
    if (syscall(HWPROBE, cpu.hwprobe, HWPROBE_KEYS, 0, NULL, 0) != 0) return 1;
    FILE *out = fopen(arguments[1], "w"), *cpuinfo = fopen("/proc/cpuinfo", "r");
    if (out == NULL || cpuinfo == NULL) return 1;
    fwrite(&cpu, sizeof cpu, 1, out);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, cpuinfo)) > 0;) fwrite(block, 1, size, out);
    return ferror(cpuinfo) || ferror(out) || fclose(out) != 0;
}
