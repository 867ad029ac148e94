/* Gives JDK 27 or 28 a quad_keccak. The option is `right`, or the name of a fault. */
#include "new_stub.h"

enum fault { right, fourth_state, reads_past, writes_past, branches, clobbers_fs11 };

#define INLINE static inline __attribute__((always_inline))
#define EACH(i, count) _Pragma("GCC unroll 25") for (int i = 0; i < count; i++)

INLINE uint64_t rotated(uint64_t lane, int bits) { return lane << (bits & 63) | lane >> (-bits & 63); }

/* Keccak-f[1600], from FIPS 202. It is unrolled, so that it needs no tables. */
INLINE void permute(uint64_t *a) {
    for (unsigned round = 0, lfsr = 1; round < 24; round++) {
        uint64_t c[5];
        EACH(x, 5) c[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
        EACH(i, 25) a[i] ^= c[(i + 4) % 5] ^ rotated(c[(i + 1) % 5], 1);
        uint64_t moving = a[1];
        int x = 1, y = 0;
        EACH(t, 24) {
            int next_y = (2 * x + 3 * y) % 5;
            x = y, y = next_y;
            uint64_t displaced = a[x + 5 * y];
            a[x + 5 * y] = rotated(moving, (t + 1) * (t + 2) / 2);
            moving = displaced;
        }
        EACH(row, 5) {
            EACH(i, 5) c[i] = a[5 * row + i];
            EACH(i, 5) a[5 * row + i] ^= ~c[(i + 1) % 5] & c[(i + 2) % 5];
        }
        EACH(j, 7) {
            a[0] ^= (uint64_t)(lfsr & 1) << ((1 << j) - 1);
            lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171;
        }
    }
}

INLINE long permute_all(enum fault fault, uint64_t *const states[4]) {
    _Pragma("GCC unroll 1") for (int n = 0; n < 4; n++) permute(states[n]);
    volatile uint64_t *last = states[3];
    if (fault == fourth_state) last[24] ^= 1;
    if (fault == reads_past) (void)last[25];
    if (fault == writes_past) last[25] = last[0];
    if (fault == branches) __asm__ volatile("bgez %0, 1f\n nop\n1:" : : "r"(last[0]));
    if (fault == clobbers_fs11) __asm__ volatile("fmv.d.x fs11, zero");
    /* Java gives 1, and no caller looks at it. */
    return 0;
}

#define DESIGNS(DO) DO(right) DO(fourth_state) DO(reads_past) DO(writes_past) DO(branches) DO(clobbers_fs11)
#define DEFINE(name) \
    STUB(long, name)(uint64_t *s0, uint64_t *s1, uint64_t *s2, uint64_t *s3) { return permute_all(name, (uint64_t *[]){s0, s1, s2, s3}); }
DESIGNS(DEFINE)

#define LIST(name) {#name, __start_##name, __stop_##name},
static const struct {
    const char *name, *start, *end;
} designs[] = {DESIGNS(LIST)}, *chosen;

static void generate_stubs(void) {
    if (!**(bool **)find_flag("UseSHA") || !turn_on_by_default("UseSHA3Intrinsics")) return;
    plant("quad_keccak_stub (stub gen)", "_ZN12StubRoutines12_quad_keccakE", chosen->start, chosen->end);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    for (size_t i = 0; i < sizeof designs / sizeof *designs; i++) {
        if (strcmp(designs[i].name, options) == 0) chosen = &designs[i];
    }
    return chosen == NULL ? JNI_ERR : generate_stubs_at_start(vm);
}
