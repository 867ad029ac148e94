/* Uses what qemu/patches/speed/ changes, and prints a hash of each part's results. Any QEMU must print the same. */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#define ASM(text, ...) __asm__ volatile(".option push\n.option arch, +v, +zbc, +zvbc, +zvkg\n" text "\n.option pop" __VA_ARGS__)

static uint64_t hash, words[8];
static sigjmp_buf after_trap;

static void mix(uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15 + (hash >> 29) + 1;
}

static void mix_words(void) {
    for (int i = 0; i < 8; i++) mix(words[i]);
}

static void draw_words(int round) {
    for (int i = 0; i < 8; i++) {
        mix((uint64_t)i);
        const uint64_t choices[] = {hash, hash, ~0ull, 1ull << (hash >> 58), 0};
        words[i] = choices[round % 2 ? 0 : (hash >> 20) % 5];
    }
}

static void multiply_without_carries(void) {
    for (int round = 0; round < 2000; round++) {
        uint64_t low, high, reversed;
        draw_words(round);
        ASM("clmul %0, %3, %4\n clmulh %1, %3, %4\n clmulr %2, %3, %4",
            : "=&r"(low), "=&r"(high), "=&r"(reversed) : "r"(words[0]), "r"(words[1]));
        mix(low), mix(high), mix(reversed);
        ASM("vl4re64.v v4, (%0)\n vsetivli zero, 2, e64, m1, ta, ma\n vclmul.vv v0, v4, v5\n vclmulh.vv v1, v4, v5\n"
            "vsetivli zero, 4, e32, m1, ta, ma\n vmv2r.v v2, v6\n vghsh.vv v2, v4, v5\n vgmul.vv v3, v4\n vs4r.v v0, (%0)",
            : : "r"(words) : "memory");
        mix_words();
    }
}

static void add_with_the_callers_vtype(void) {
    ASM("vadd.vv v4, v4, v4\n vs4r.v v4, (%0)", : : "r"(words) : "memory");
}

static void on_trap(int) {
    siglongjmp(after_trap, 1);
}

/* Some of these vtypes are illegal. */
static void keep_vector_state_over_calls(void) {
    static void (*volatile callee)(void) = add_with_the_callers_vtype;
    signal(SIGILL, on_trap);
    for (volatile int round = 0; round < 2000; round++) {
        draw_words(1);
        if (sigsetjmp(after_trap, 1) == 0) {
            ASM("vl4re64.v v4, (%0)\n vsetvl zero, %1, %2\n csrw vstart, %3",
                : : "r"(words), "r"(hash >> 8 & 31), "r"(hash >> 16 & 0xff), "r"(round % 3 == 0) : "memory");
            callee();
        }
        ASM("csrw vstart, zero");
        mix_words();
    }
}

/* The second page is reached by `j` and by `auipc; jr`. It is written to, or mapped anew. */
static void jump_into_changing_code(void) {
    const int all = PROT_READ | PROT_WRITE | PROT_EXEC, private = MAP_PRIVATE | MAP_ANONYMOUS;
    uint32_t *first = mmap(NULL, 2 << 16, all, private, -1, 0), *second = first + (1 << 14);
    first[0] = 0x0001006f; /* j . + 0x10000 */
    first[1] = 0x00010317; /* auipc t1, 0x10 */
    first[2] = 0xffc30067; /* jr -4(t1) */
    for (uint32_t round = 0; round < 20; round++) {
        if (round % 2) mmap(second, 1 << 16, all, private | MAP_FIXED, -1, 0);
        second[0] = round << 20 | 0x513; /* li a0, round */
        second[1] = 0x00008067;          /* ret */
        __builtin___clear_cache((char *)first, (char *)(second + 2));
        for (int i = 0; i < 6; i++) mix(((uint64_t (*)(void))(first + i % 2))());
    }
}

int main(void) {
    void (*const parts[])(void) = {multiply_without_carries, keep_vector_state_over_calls, jump_into_changing_code};
    for (int i = 0; i < 3; i++) {
        hash = 0;
        parts[i]();
        printf("%lx\n", hash);
    }
}
