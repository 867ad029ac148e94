/* Gives JDK 28 the stubs for Curve25519, which its C2 calls and its RISC-V port does not generate. The option is
   MULT,SQUARE: a design for each. They go into the code cache, and HotSpot lists them as it does its own. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

/* A section for each, so that the linker marks its end. They call nothing and read no constants, so they can be copied. */
#define STUB(name) extern const char __start_##name[], __stop_##name[]; __attribute__((section(#name), used)) static void name##_code
#define DEFINE(name, traits)                                                            \
    STUB(mult_##name)(const long *a, const long *b, long *r) { multiply(traits, a, b, r); } \
    STUB(square_##name)(const long *a, long *r) { multiply(traits, a, a, r); }
DESIGNS(DEFINE)

#define LIST(name, traits) {#name, {__start_mult_##name, __start_square_##name}, {__stop_mult_##name, __stop_square_##name}},
static const struct design {
    const char *name, *start[2], *end[2];
} designs[] = {DESIGNS(LIST)}, *chosen[2];

static const char *const names[] = {"intpoly_mult_25519_stub (stub gen)", "intpoly_square_25519_stub (stub gen)"};
static const char *const fields[] = {"_ZN12StubRoutines19_intpoly_mult_25519E", "_ZN12StubRoutines21_intpoly_square_25519E"};
static Dl_info libjvm;
static const char *file;

/* HotSpot exports none of what is needed here, but Debian leaves it its symbols. */
static uintptr_t find(const char *name) {
    const Elf64_Shdr *sections = (const void *)(file + ((const Elf64_Ehdr *)file)->e_shoff), *table = sections;
    while (table->sh_type != SHT_SYMTAB) table++;
    const Elf64_Sym *symbols = (const void *)(file + table->sh_offset);
    const char *strings = file + sections[table->sh_link].sh_offset;
    const char *spelling = memmem(strings, sections[table->sh_link].sh_size, name, strlen(name) + 1);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (strings + symbols[i].st_name == spelling) return (uintptr_t)libjvm.dli_fbase + symbols[i].st_value;
    }
    abort();
}

/* A StubCodeDesc, as its constructor in libjvm.so fills it. */
struct description {
    struct description *next;
    const char *group, *name, *begin, *end;
    long rest[2];
};

static void plant(int n) {
    enum { BLOB_HEADER = 256 };
    size_t size = (size_t)(chosen[n]->end[n] - chosen[n]->start[n]);
    char *(*create_blob)(const char *, unsigned) = (void *)find("_ZN10BufferBlob6createEPKcj");
    char *code = create_blob("StubRoutines (planted)", (unsigned)size + BLOB_HEADER) + BLOB_HEADER;
    memcpy(code, chosen[n]->start[n], size);
    __builtin___clear_cache(code, code + size);
    *(char **)find(fields[n]) = code;
    static struct description descriptions[2];
    struct description **list = (void *)find("_ZN12StubCodeDesc5_listE");
    descriptions[n] = (struct description){.next = *list, .name = names[n], .begin = code, .end = code + size};
    *list = &descriptions[n];
    void (*post)(const char *, const void *, const void *) = (void *)find("_ZN11JvmtiExport27post_dynamic_code_generatedEPKcPKvS3_");
    post(names[n], code, code + size);
}

/* As a port would: the flag is on unless the user turns it off, and only then are there stubs. */
static void JNICALL on_code(jvmtiEnv *, const char *name, const void *, jint) {
    static bool is_done;
    if (is_done || strstr(name, "catch_exception") == NULL) return;
    is_done = true;
    static const char flag[] = "UseIntPoly25519Intrinsics";
    bool *is_on = (bool *)find(flag);
    struct { void *address, *name; int origin; } *(*find_flag)(const char *, size_t, bool, bool) = (void *)find("_ZN7JVMFlag9find_flagEPKcmbb");
    *is_on |= (find_flag(flag, strlen(flag), true, true)->origin & 15) == 0;
    for (int n = 0; n < 2 && *is_on; n++) plant(n);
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
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK || dladdr(*jvmti, &libjvm) == 0) return JNI_ERR;
    int descriptor = open(libjvm.dli_fname, O_RDONLY | O_CLOEXEC);
    file = mmap(NULL, (size_t)lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file == MAP_FAILED) return JNI_ERR;
    jvmtiEventCallbacks callbacks = {.DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    return JNI_OK;
}
