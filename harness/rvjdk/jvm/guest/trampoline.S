/* Enters a stub with every register set from call_frame.before, and records what it leaves.
   Nothing that the stub could damage, not even sp, is trusted on the way back. */
#include "call.h"

.macro each_x op, base, numbers:vararg
    .irp n, \numbers
    \op x\n, (\base + 8 * \n)(t6)
    .endr
.endm

.macro poison_vectors_from_t0
    vsetvli t1, zero, e8, m8, ta, ma
    .irp n, 0, 8, 16, 24
    vl8re8.v v\n, (t0)
    add t0, t0, t1
    .endr
    lbu t1, 0(t0)
    andi t1, t1, 7
    csrw vcsr, t1 /* vxrm and vxsat; vstart is 0 at every call */
    li t0, -1
    vsetvl zero, zero, t0 /* an impossible vtype sets vill */
.endm

.macro each_f op, base, numbers:vararg
    .irp n, \numbers
    \op f\n, (\base + REGISTERS_F + 8 * \n)(t6)
    .endr
.endm

.macro callee_saved x_op, f_op, base
    each_x \x_op, \base, 2, 3, 4, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
    each_f \f_op, \base, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
.endm

    .option norelax
    .option arch, +v
    .text
    .globl enter_stub, abandon_stub, enter_stepper, poison_vectors, read_vector_state
    .hidden enter_stub, abandon_stub, enter_stepper, poison_vectors, read_vector_state

/* void enter_stub(const void *entry) */
enter_stub:
    lla t6, call_frame
    callee_saved sd, fsd, FRAME_HOST
    each_x sd, FRAME_HOST, 1
    mv ra, a0
    ld t0, FRAME_VECTOR_POISON(t6)
    beqz t0, 1f
    poison_vectors_from_t0
1:  ld t0, FRAME_BEFORE(t6) /* in the place of x0 */
    fsflags t0
    ld t0, (FRAME_BEFORE + REGISTERS_FRM)(t6)
    fsrm t0
    callee_saved ld, fld, FRAME_BEFORE
    each_f fld, FRAME_BEFORE, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    each_x ld, FRAME_BEFORE, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    jalr ra
    lla ra, call_frame
    sd t6, (FRAME_AFTER + 8 * 31)(ra)
    mv t6, ra
    callee_saved sd, fsd, FRAME_AFTER
    each_x sd, FRAME_AFTER, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30
    each_f fsd, FRAME_AFTER, 10
    frrm t0
    sd t0, (FRAME_AFTER + REGISTERS_FRM)(t6)
/* A signal handler resumes here to give up a call. */
abandon_stub:
    lla t6, call_frame
    fsrmi 0
    callee_saved ld, fld, FRAME_HOST
    each_x ld, FRAME_HOST, 1
    ret

/* void poison_vectors(const uint8_t *poison) */
poison_vectors:
    mv t0, a0
    poison_vectors_from_t0
    ret

/* Called as a stub is. stepper.c describes it. t6 is kept below sp for a moment, where a callee may write. */
enter_stepper:
    sd t6, -8(sp)
    lla t6, stepped_x
    each_x sd, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
    each_x sd, 0, 28, 29, 30
    ld t0, -8(sp)
    sd t0, (8 * 31)(t6)
    lla sp, stepper_stack_end
    call step_until_return
    lla t6, stepped_x
    each_x ld, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
    each_x ld, 0, 28, 29, 30, 31
    ret

/* void read_vector_state(struct vector_state *state, uint8_t *registers) */
read_vector_state:
    csrr t0, vstart
    sd t0, 24(a0)
    csrr t0, vl
    sd t0, 0(a0)
    csrr t0, vtype
    sd t0, 8(a0)
    csrr t0, vlenb
    sd t0, 16(a0)
    beqz a1, 1f
    slli t0, t0, 3
    .irp n, 0, 8, 16, 24
    vs8r.v v\n, (a1)
    add a1, a1, t0
    .endr
1:  ret

    .bss
    .balign 16
    .space 64 << 10
stepper_stack_end:

    .section .note.GNU-stack, "", @progbits
