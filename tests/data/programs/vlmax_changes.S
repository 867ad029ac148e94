# Keeping vl while VLMAX changes is reserved. A strict CPU sets vill, so that the addition is illegal.
.option arch, +v
.globl _start
_start:
    vsetvli s0, zero, e16, m1, ta, ma
    vsetvli zero, zero, e64, m1, ta, ma
    vadd.vv v2, v2, v2
    li a0, 0
    li a7, 93 # exit
    ecall
