/* Gives JDK 28 the stubs for Curve25519, which its C2 calls and its RISC-V port does not generate. The option is
   MULT,SQUARE: a design for each. They go into the code cache, and HotSpot lists them as it does its own. */
#include "new_stub.h"

enum trait {
    /* The results' limbs are not negative. Otherwise they lie around zero, as Java's do. */
    UNSIGNED_RESULT = 1,
    /* It adds 2p, or 4p, to the result, limb by limb. Java can go on with the first. */
    PLUS_2P = 2, PLUS_4P = 4,
    /* It reads only 52 bits of the four low limbs. Those hold any sum of two limbs that lie around zero. */
    NARROW = 8,
    /* The rest are faults. */
    LOSES_CARRY = 16, LOSES_WORD_CARRY = 32, UNSIGNED_OPERANDS = 64, STORES_EARLY = 128, READS_PAST = 256, BRANCHES = 512,
};

#define INLINE static inline __attribute__((always_inline))
#define EACH(i) _Pragma("GCC unroll 5") for (int i = 0; i < 5; i++)
#define RADIX (1L << 51)

INLINE long load(int traits, const long *limbs, int i) {
    return traits & NARROW && i < 4 ? (long)((unsigned long)limbs[i] << 12) >> 12 : limbs[i];
}

INLINE __int128 add_product(int traits, __int128 sum, long x, long y) {
    __int128 product = traits & UNSIGNED_OPERANDS ? (__int128)((unsigned __int128)(uint64_t)x * (uint64_t)y) : (__int128)x * y;
    /* As an add-with-carry would that misses the carry when the low words come to exactly 2^64. */
    long lost = traits & LOSES_WORD_CARRY ? ((uint64_t)sum != 0) & ((uint64_t)(sum + product) == 0) : 0;
    return sum + product - ((__int128)lost << 64);
}

INLINE void multiply(int traits, const long *a, const long *b, long *r) {
    long x[5], y[5], z[5], half = traits & UNSIGNED_RESULT ? 0 : RADIX / 2;
    if (traits & STORES_EARLY) *(volatile long *)r = 0;
    if (traits & READS_PAST) (void)((const volatile long *)a)[5];
    EACH(i) x[i] = load(traits, a, i), y[i] = load(traits, b, i);
    if (traits & BRANCHES) __asm__ volatile("bgez %0, 1f\n nop\n1:" : : "r"(x[2]));
    __int128 sum = 0;
    EACH(column) {
        EACH(i) sum = add_product(traits, sum, x[i], i <= column ? y[column - i] : 19 * y[column + 5 - i]);
        z[column] = (((long)sum + half) & (RADIX - 1)) - half;
        sum = (sum + half) >> 51;
    }
    sum = 19 * sum + z[0] + half;
    z[0] = ((long)sum & (RADIX - 1)) - half;
    z[1] += (long)(sum >> 51);
    long carry = (z[1] + half) >> 51;
    z[1] -= carry * RADIX;
    /* Random operands have a carry here once in 2^45 calls. The next limb can take it without a carry of its own. */
    z[2] += traits & LOSES_CARRY ? 0 : carry;
    long primes = traits & PLUS_4P ? 4 : traits & PLUS_2P ? 2 : 0;
    EACH(i) r[i] = z[i] + primes * (RADIX - (i == 0 ? 19 : 1));
}

#define DESIGNS(DO)                                                                                            \
    DO(signed_limbs, 0) DO(unsigned_limbs, UNSIGNED_RESULT) DO(loose, PLUS_2P) DO(narrow, NARROW)              \
    DO(too_loose, PLUS_4P) DO(outgrows_itself, NARROW | UNSIGNED_RESULT) DO(loses_carry, LOSES_CARRY)          \
    DO(loses_word_carry, LOSES_WORD_CARRY) DO(unsigned_operands, UNSIGNED_OPERANDS | UNSIGNED_RESULT)          \
    DO(stores_early, STORES_EARLY) DO(reads_past, READS_PAST) DO(branches, BRANCHES)

#define DEFINE(name, traits)                                                            \
    STUB(void, mult_##name)(const long *a, const long *b, long *r) { multiply(traits, a, b, r); } \
    STUB(void, square_##name)(const long *a, long *r) { multiply(traits, a, a, r); }
DESIGNS(DEFINE)

#define LIST(name, traits) {#name, {__start_mult_##name, __start_square_##name}, {__stop_mult_##name, __stop_square_##name}},
static const struct design {
    const char *name, *start[2], *end[2];
} designs[] = {DESIGNS(LIST)}, *chosen[2];

static const char *const names[] = {"intpoly_mult_25519_stub (stub gen)", "intpoly_square_25519_stub (stub gen)"};
static const char *const fields[] = {"_ZN12StubRoutines19_intpoly_mult_25519E", "_ZN12StubRoutines21_intpoly_square_25519E"};

static void generate_stubs(void) {
    if (!turn_on_by_default("UseIntPoly25519Intrinsics")) return;
    for (int n = 0; n < 2; n++) plant(names[n], fields[n], chosen[n]->start[n], chosen[n]->end[n]);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    char *rest = strdup(options);
    for (int n = 0; n < 2; n++) {
        const char *name = strsep(&rest, ",");
        for (size_t i = 0; name != NULL && i < sizeof designs / sizeof *designs; i++) {
            if (strcmp(designs[i].name, name) == 0) chosen[n] = &designs[i];
        }
        if (chosen[n] == NULL) return JNI_ERR;
    }
    return generate_stubs_at_start(vm);
}
