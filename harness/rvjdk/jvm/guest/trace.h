#ifndef RVJDK_TRACE_H
#define RVJDK_TRACE_H

#include <stddef.h>
#include <stdint.h>

/* Two instructions, `lui zero, 0xabcde` and `lui zero, number`, stand before each part of a trace. */
#define MARKER 0xabcde037
static inline uint32_t numbered_marker(unsigned number) { return number << 12 | 0x37; }

/* Starts a numbered part of the trace, in which every stub that runs is logged anew. */
void open_trace_window(unsigned number);

/* QEMU logs code when it translates it, and translates it again after a write. */
static inline void forget_translations(volatile uint8_t *code, size_t size) {
    for (size_t at = 0; at < size; at++) code[at] = code[at];
}

/* `marker` is writable, executable, and inside the range that is logged. */
static inline void run_marker(uint32_t *marker, unsigned number) {
    marker[0] = MARKER;
    marker[1] = numbered_marker(number);
    marker[2] = 0x00008067; /* ret */
    __builtin___clear_cache((char *)marker, (char *)(marker + 3));
    ((void (*)(void))marker)();
}

#endif
