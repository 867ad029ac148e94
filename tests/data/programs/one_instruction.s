# Reads a machine's state, runs one instruction on it, and writes the new state, until its input ends.
# tests/support/trials.py has the layout. gp and tp are not part of the state.
    .option norelax
    .option norvc
    .equ CODE, 0
    .equ PC, 8
    .equ VL, 16
    .equ VTYPE, 24
    .equ VCSR, 32
    .equ X, 64
    .equ F, 320
    .equ MEMORY, 576
    .equ VECTORS, 1600

    .macro scalars integer, float
    .irp n, 1,2,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \integer x\n, X + 8 * \n(gp)
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \float f\n, F + 8 * \n(gp)
    .endr
    .endm

    .macro vectors move
    addi t0, gp, VECTORS
    csrr t1, vlenb
    slli t1, t1, 3
    .irp n, 0,8,16,24
    \move v\n, (t0)
    add t0, t0, t1
    .endr
    .endm

    .macro transfer call, file
    li a0, \file
    mv a1, gp
    csrr a2, vlenb
    slli a2, a2, 5
    addi a2, a2, VECTORS
    li a7, \call
    ecall
    .endm

    .text
    .balign 0x1000
# Each jump here notes in tp where the instruction went. They have a page of their own, which QEMU translates anew.
    .rept 15
    jal tp, landed
    .endr
hole:
    .word 0
    .rept 16
    jal tp, landed
    .endr

    .org 0x1000
state:
    .org 0x3000
    .globl _start
_start:
    lla gp, state
    lla a0, signal_stack
    li a1, 0
    li a7, 132 # sigaltstack
    ecall
    .irp signal, 4,5,7,11
    li a0, \signal
    lla a1, action
    li a2, 0
    li a3, 8
    li a7, 134 # rt_sigaction
    ecall
    .endr
next:
    transfer 63, 0
    blez a0, end
    lw t0, CODE(gp)
    sw t0, hole, t1
    fence.i
    vectors vl8re8.v
    ld t0, VL(gp)
    ld t1, VTYPE(gp)
    vsetvl zero, t0, t1
    ld t0, VCSR(gp)
    csrw vcsr, t0
    scalars ld, fld
    ld tp, PC(gp)
    jr tp
landed:
    scalars sd, fsd
    addi tp, tp, -4
    sd tp, PC(gp)
    csrr t0, vl
    sd t0, VL(gp)
    csrr t0, vtype
    sd t0, VTYPE(gp)
    csrr t0, vcsr
    sd t0, VCSR(gp)
    vectors vs8r.v
done:
    transfer 64, 1
    j next
trapped:
    sd zero, PC(gp)
    j done
end:
    li a7, 93
    ecall

    .balign 8
action:
    .quad trapped, 0x48000000, 0 # SA_ONSTACK | SA_NODEFER
signal_stack:
    .quad stack, 0, 0x10000
    .bss
stack:
    .zero 0x10000
