/* The way from translated code into C and back. translator.c describes it. */
#include "translator.h"

.macro each_x op
    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
    \op x\n, (8 * \n)(t4)
    .endr
.endm

    .option norelax
    .option arch, +v
    .text
    .globl callout, write_vector_state
    .hidden callout, write_vector_state

/* t5 has the site's number and t6 the way back. Their own values, and that of t4, lie below sp. */
callout:
    lla t4, translated_x
    each_x sd
    ld t0, KEPT_T4(sp)
    ld t1, KEPT_T5(sp)
    ld t2, KEPT_T6(sp)
    sd t0, (8 * 29)(t4)
    sd t1, (8 * 30)(t4)
    sd t2, (8 * 31)(t4)
    lla sp, callout_stack_end
    mv a0, t5
    mv a1, t6
    call on_callout
    mv t6, a0
    lla t4, translated_x
    ld t0, (8 * 2)(t4)
    ld t1, (8 * 30)(t4)
    ld t2, (8 * 31)(t4)
    sd t1, KEPT_T5(t0)
    sd t2, KEPT_T6(t0)
    each_x ld
    ld t4, (8 * 29)(t4)
    jr t6

/* void write_vector_state(const struct vector_state *state, const uint8_t *registers) */
write_vector_state:
    ld t0, 16(a0)
    slli t0, t0, 3
    .irp n, 0, 8, 16, 24
    vl8re8.v v\n, (a1)
    add a1, a1, t0
    .endr
    ld t0, 0(a0)
    ld t1, 8(a0)
    vsetvl zero, t0, t1
    ret

    .bss
    .balign 16
    .space 64 << 10
callout_stack_end:

    .section .note.GNU-stack, "", @progbits
