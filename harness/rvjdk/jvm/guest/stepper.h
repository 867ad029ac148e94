/* Runs a stub one instruction at a time, and records what an observer of its timing could learn. */
#ifndef RVJDK_STEPPER_H
#define RVJDK_STEPPER_H

#include <stddef.h>
#include <stdint.h>

/* A step is its address, its encoding with the count of values above it, and those values:
     a scalar access, or an unmasked vector access of unit stride: the base register
     any other vector access: the address of each element, or 0 where it is masked off
     a gather or a slide: its scalar operand, or the index of each element
   The vl and vtype that a vsetvl or a fault-only-first load leaves come last. Before each call stands a step at
   address 0 with the addresses that `start_steps` was given. */
struct steps {
    uint64_t *words;
    size_t count;
};

/* Begins a case. */
void start_steps(const uint64_t *addresses, size_t count);

/* What to call in place of `entry`, to run it step by step. */
const void *stepped(const void *entry);

/* Those since `start_steps`; none if they are the same as in the case before. */
struct steps new_steps(void);

#endif
