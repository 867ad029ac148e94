#ifndef RVJDK_TRACE_H
#define RVJDK_TRACE_H

#include <stddef.h>
#include <stdint.h>

/* Starts a numbered part of the emulator's trace, in which every stub that runs is logged anew. */
void open_trace_window(unsigned number);

/* QEMU logs code when it translates it, and translates it again after a write. */
static inline void forget_translations(volatile uint8_t *code, size_t size) {
    for (size_t at = 0; at < size; at++) code[at] = code[at];
}

/* `marker` is writable, executable, and inside the range that is logged. */
static inline void run_marker(uint32_t *marker, unsigned number) {
    marker[0] = 0xabcde037;          /* lui zero, 0xabcde */
    marker[1] = number << 12 | 0x37; /* lui zero, number */
    marker[2] = 0x00008067;          /* ret */
    __builtin___clear_cache((char *)marker, (char *)(marker + 3));
    ((void (*)(void))marker)();
}

#endif
