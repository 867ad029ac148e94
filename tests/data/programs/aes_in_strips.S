# Works through 33 AES blocks, as many at a time as the CPU grants. Any legal vl is a whole number of blocks.
.option arch, +v, +zvkned
.globl _start
_start:
    li s0, 33 * 4
next_strip:
    vsetvli s1, s0, e32, m4, ta, ma
    vaesem.vs v8, v4
    sub s0, s0, s1
    bgtz s0, next_strip
    li a0, 0
    li a7, 93 # exit
    ecall
