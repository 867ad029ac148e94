#ifndef RVJDK_VECTORS_H
#define RVJDK_VECTORS_H

#include <stdint.h>

/* A signal handler sees the interrupted code's own, since neither QEMU nor Linux changes them on the way in. */
struct vector_state {
    uint64_t vl, vtype, vlenb, vstart;
};

/* In trampoline.S. `registers` may be NULL. */
void read_vector_state(struct vector_state *state, uint8_t *registers);

/* In callout.S. It leaves vstart 0. */
void write_vector_state(const struct vector_state *state, const uint8_t *registers);

#endif
