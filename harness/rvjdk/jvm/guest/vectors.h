#ifndef RVJDK_VECTORS_H
#define RVJDK_VECTORS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* The kernel of a board may offer a draft of V, or lose its state. The host then sets this variable. */
static inline bool can_use_vectors(void) { return getauxval(AT_HWCAP) & 1 << ('V' - 'A') && getenv("RVJDK_NO_VECTORS") == NULL; }

/* A signal handler sees the interrupted code's own, since neither QEMU nor Linux changes them on the way in. */
struct vector_state {
    uint64_t vl, vtype, vlenb, vstart;
};

/* In trampoline.S. `registers` may be NULL. */
void read_vector_state(struct vector_state *state, uint8_t *registers);

/* In callout.S. It leaves vstart 0. */
void write_vector_state(const struct vector_state *state, const uint8_t *registers);

#endif
