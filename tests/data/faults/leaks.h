/* Timing leaks, for plant.c. None changes a result. Each takes its secret from the first argument's memory, into t3. */
static const uint64_t public_words[40] = {7};

#define ON(pointer, code)                                                                           \
    __asm__ volatile(WITH("v", "ld t3, 0(%0)\n" code) : : "r"(pointer), "r"(public_words) : "t3", "t4", "t5", "memory")
#define RARE_BRANCH "li t4, 0x123456789abcdef\n bne t3, t4, 1f\n nop\n 1:"
#define TABLE "andi t4, t3, 255\n add t4, t4, %1\n lbu t5, 0(t4)"
#define VECTOR "vsetivli zero, 8, e8, m1, ta, ma\n vle8.v v1, (%0)\n vid.v v2\n"
#define GATHER VECTOR "vrgather.vv v3, v2, v1"
#define INDEXED_LOAD VECTOR "vluxei8.v v3, (%1), v1"
#define MASK VECTOR "vmseq.vi v0, v1, 0\n vadd.vi v2, v2, 1, v0.t"
#define DIVISION "li t4, 3329\n divu t5, t3, t4"
#define LENGTH "andi t4, t3, 15\n vsetvli t5, t4, e8, m1, ta, ma"
#define LEAK(name, code) FAULT(name) { ON(a[0], code); return CALL(); }

LEAK(secret_branch, "andi t4, t3, 1\n beqz t4, 1f\n nop\n 1:")
LEAK(rare_secret_branch, RARE_BRANCH)
LEAK(secret_table_index, TABLE)
LEAK(secret_gather, GATHER)
LEAK(secret_indexed_load, INDEXED_LOAD)
LEAK(secret_mask, MASK)
LEAK(secret_division, DIVISION)
LEAK(secret_vl, LENGTH)

/* The same instructions on public data. */
FAULT(no_leak) {
    ON(public_words, RARE_BRANCH "\n" TABLE "\n" GATHER "\n" INDEXED_LOAD "\n" MASK "\n" DIVISION "\n" LENGTH);
    return CALL();
}
