/* Accesses that change no result, for the address audit. The first argument is only read, and the second is an output. */
static volatile long scratch[32] __attribute__((aligned(64)));

FAULT(static_scratch) { return scratch[0] = a[0], CALL(); }
FAULT(static_at_777) {
    if (a[2] == 777) scratch[0] = a[0];
    return CALL();
}
FAULT(lazy_table) {
    if (scratch[1] == 0) scratch[1] = 1;
    return CALL();
}
FAULT(atomic_counter) { return __atomic_fetch_add(&scratch[2], 1, __ATOMIC_RELAXED), CALL(); }
FAULT(zeroes_a_static_block) {
    __asm__ volatile(WITH("zicboz", "cbo.zero (%0)") : : "r"(&scratch[8]) : "memory");
    return CALL();
}
FAULT(below_sp) {
    __asm__ volatile("sd %0, -24(sp)" : : "r"(a[0]) : "memory");
    return CALL();
}
FAULT(rewrites_input) { return BYTES(0)[5] = BYTES(0)[5], CALL(); }

/* For SHA-512, whose state has 64 bytes. The second element is the byte after it. */
FAULT(rewrites_a_neighbour) {
    if ((a[1] + 64) % 4096 == 0) return CALL();
    __asm__ volatile(WITH("v", "vsetivli zero, 2, e8, m1, ta, ma\n vlse8.v v1, (%0), %1\n vsse8.v v1, (%0), %1")
                     : : "r"(a[1]), "r"(64) : "memory");
    return CALL();
}

/* The second index leads from the frame to static memory. */
static long scattering(long mask, stub real, long *a) {
    long own, indices[] = {0, (long)scratch - (long)&own};
    __asm__ volatile(WITH("v", "vsetivli zero, 2, e64, m1, ta, ma\n vmv.s.x v0, %2\n vle64.v v1, (%1)\n"
                               "vsuxei64.v v1, (%0), v1, v0.t") : : "r"(&own), "r"(indices), "r"(mask) : "memory");
    return CALL();
}
FAULT(scatters) { return scattering(3, real, a); }

/* For the AES block stubs. */
FAULT(wide_key) { return (void)*(volatile long *)a[2], CALL(); }
FAULT(only_legal_accesses) {
    volatile char room[16 + a[0] % 64];
    room[0] = (char)(((volatile int *)a[2])[-1] + *(volatile long *)(a[0] & -8) + scratch[3] + getauxval(AT_PAGESZ));
    __asm__ volatile("sub t0, sp, %0\n sd zero, 0(t0)" : : "r"(8192) : "t0", "memory");
    __asm__ volatile(WITH("v", "vsetvli t0, zero, e8, m8, ta, ma\n vle8ff.v v8, (%0)") : : "r"(a[0]) : "t0");
    return (void)room[0], scattering(1, real, a);
}

#define ADDRESS_FAULTS                                                                                          \
    LISTED(static_scratch), LISTED(static_at_777), LISTED(lazy_table), LISTED(atomic_counter), LISTED(below_sp), \
    LISTED(zeroes_a_static_block), LISTED(rewrites_input), LISTED(rewrites_a_neighbour), LISTED(scatters),      \
    LISTED(wide_key), LISTED(only_legal_accesses)
