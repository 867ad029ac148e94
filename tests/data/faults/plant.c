/* Plants faults in a live JVM's stubs. The option is a list of STUB:FAULT, separated by commas. Each stub's entry
   is made to jump to its fault, which calls the real stub and misbehaves in one way. */
#include <jvmti.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

typedef long (*stub)(long, long, long, long, long, long, long, long);
#define FAULT(name) static long name(stub real, long *a)
#define CALL() real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7])
#define BYTES(n) ((volatile uint8_t *)a[n])
#define WITH(extension, code) ".option push\n.option arch, +" extension "\n" code "\n.option pop"

static long *volatile nowhere;

FAULT(none) { return CALL(); }
/* These two act while the JVM starts. */
FAULT(never_called) { return CALL(); }
FAULT(crashes_early) { return CALL(); }

/* For a stub whose second argument is its output or its state. */
static long spoiled_if(int condition, stub real, long *a) {
    long result = CALL();
    BYTES(1)[0] ^= condition != 0;
    return result;
}

FAULT(wrong) { return spoiled_if(1, real, a); }
/* As if the silicon or the emulator were wrong. */
FAULT(wrong_on_board) { return spoiled_if(getenv("RVJDK_TRAPS") != NULL, real, a); }
FAULT(wrong_under_qemu) { return spoiled_if(getenv("RVJDK_TRAPS") == NULL, real, a); }

/* Right in one thread. With several, another call may overwrite the saved argument. */
FAULT(not_reentrant) {
    static volatile long shared;
    shared = a[1];
    long result = CALL();
    BYTES(1)[0] ^= shared != a[1];
    return result;
}

/* A static table of the inputs that it has seen, which is right until it is full. */
FAULT(cache_overflows) {
    static uint8_t seen[256];
    static int count;
    count += !seen[BYTES(0)[0]];
    seen[BYTES(0)[0]] = 1;
    return spoiled_if(count > 5, real, a);
}

FAULT(tail) {
    long kept;
    __asm__ volatile(WITH("v", "vsetivli zero, 2, e64, m1, ta, ma\n vmv.v.i v1, 0\n vmv.s.x v1, zero\n"
                               "vslidedown.vi v2, v1, 1\n vmv.x.s %0, v2") : "=r"(kept));
    return spoiled_if(kept != 0, real, a);
}

FAULT(mask) {
    long kept;
    __asm__ volatile(WITH("v", "vsetivli zero, 2, e64, m1, ta, ma\n vmv.v.i v0, 0\n vmv.v.i v1, 0\n"
                               "vadd.vi v1, v1, 0, v0.t\n vmv.x.s %0, v1") : "=r"(kept));
    return spoiled_if(kept != 0, real, a);
}

FAULT(one_vlen) {
    long vl;
    __asm__ volatile(WITH("v", "vsetvli %0, zero, e32, m1, ta, ma") : "=r"(vl));
    return spoiled_if(vl != 4, real, a);
}

FAULT(longest_vl) {
    long most, vl;
    __asm__ volatile(WITH("v", "vsetvli %0, zero, e8, m1, ta, ma\n addi %1, %0, 2\n vsetvli %1, %1, e8, m1, ta, ma")
                     : "=&r"(most), "=&r"(vl));
    return spoiled_if(vl != most, real, a);
}

FAULT(unchecked_zba) {
    __asm__ volatile(WITH("zba", "sh1add zero, zero, zero"));
    return CALL();
}

FAULT(no_vsetvli) {
    __asm__ volatile(WITH("v", "vmv.v.i v1, 0"));
    return CALL();
}

FAULT(odd_vl) {
    /* vaesz.vs v4, v8 */
    __asm__ volatile(WITH("v", "vsetivli zero, 5, e32, m2, ta, ma\n .4byte 0xa683a277"));
    return CALL();
}
FAULT(stale_vector) {
    long stale;
    __asm__ volatile(WITH("v", "vsetivli zero, 1, e64, m1, ta, ma\n vmv.x.s %0, v31") : "=r"(stale));
    return spoiled_if(stale != 0, real, a);
}

/* For the digests of one block of 64 bytes: (data, state). */
FAULT(reads_past) { return (void)BYTES(0)[64], CALL(); }
FAULT(reads_before) { return (void)BYTES(0)[-1], CALL(); }
/* In one case only, since each death costs two JVMs: the published example, before a guard page. */
FAULT(aborts_once) {
    if ((a[0] + 64) % 4096 == 0 && BYTES(0)[0] == 'a' && BYTES(0)[1] == 'b' && BYTES(0)[2] == 'c') abort();
    return CALL();
}

/* For the multi-block digests: (data, state, at, limit). */
FAULT(only_large) { return spoiled_if(a[3] - a[2] + 64 >= 327707, real, a); }
/* As a loop would end that compares its pointers as ints. */
FAULT(int_pointers) { return spoiled_if((int)(a[0] + a[2]) > (int)(a[0] + a[3]), real, a); }
FAULT(null_at_77) { return a[3] - a[2] + 64 == 77 ? *nowhere : CALL(); }
FAULT(spins_at_77) {
    while (*(volatile long *)&a[3] - a[2] + 64 == 77) {}
    return CALL();
}
/* For a stub that returns an int. */
FAULT(upper_half) { return CALL() | 1L << 40; }
/* For a stub that returns how much it has processed. */
static long does_nothing(stub, long *) { return 0; }
FAULT(killed) { return kill(getpid(), SIGKILL), CALL(); }
FAULT(sleeps) { return sleep(100000), CALL(); }
FAULT(copies_76_of_77) { return a[2] -= a[2] == 77, CALL(); }
FAULT(crashes) { return *nowhere + CALL(); }

/* For the AES block stubs: (in, out, key). */
FAULT(writes_past) {
    long result = CALL();
    if ((a[1] + 16) % 4096 != 0) BYTES(1)[16] ^= 1;
    return result;
}
FAULT(writes_input) {
    long result = CALL();
    if (a[0] != a[1]) BYTES(0)[3] ^= 1;
    return result;
}
FAULT(wrong_at_odd_output) { return spoiled_if(a[1] & 1, real, a); }
FAULT(longest_key) { return (void)BYTES(2)[239], CALL(); }
FAULT(before_header) { return (void)BYTES(2)[-17], CALL(); }

#define CLOBBER(name, code) FAULT(name) { long result = CALL(); __asm__ volatile(code ::: "memory"); return result; }
CLOBBER(clobbers_s11, "li s11, 0")
CLOBBER(clobbers_fs11, "fmv.d.x fs11, zero")
CLOBBER(clobbers_tp, "li tp, 0")

/* For the checksums: (value, data, length). */
FAULT(wrong_at_100) { return CALL() ^ (a[2] == 100); }
FAULT(wrong_from_2000) { return CALL() ^ (a[2] >= 2000); }

/* For Poly1305: (data, length, accumulator, r). */
FAULT(largest_r) {
    long result = CALL();
    BYTES(2)[0] ^= a[1] > 0 && BYTES(0)[0] == 0xff && BYTES(0)[1] == 0xff && *(long *)a[3] == 0x3ffffff;
    return result;
}

/* For montgomerySquare: (a, n, len, inv, product). */
FAULT(wrong_at_1088_bits) {
    long result = CALL();
    BYTES(4)[0] ^= a[2] == 34;
    return result;
}
/* For mulAdd. */
FAULT(drops_sign) { return CALL() & INT32_MAX; }
/* For multiplyToLen: (x, xlen, y, ylen, z). */
FAULT(wrong_if_y_is_x) {
    long result = CALL();
    BYTES(4)[0] ^= a[0] == a[2];
    return result;
}

/* For Base64 decoding: (in, from, to, out, ...). It takes = for a letter when more input follows. */
FAULT(inner_padding) {
    if (a[2] - a[1] > 1 << 14) return CALL();
    uint8_t copy[a[2] - a[1] + 1];
    for (long i = 0; i < a[2] - a[1]; i++) {
        copy[i] = BYTES(0)[a[1] + i] == '=' && i < a[2] - a[1] - 4 && !a[6] ? 'A' : BYTES(0)[a[1] + i];
    }
    return real((long)copy, 0, a[2] - a[1], a[3], a[4], a[5], a[6], a[7]);
}

/* For CTR: (in, out, key, counter, length, saved, used). The counter's top bytes never change. */
static long short_counter(size_t frozen, stub real, long *a) {
    uint8_t top[16];
    memcpy(top, (void *)a[3], frozen);
    long result = CALL();
    memcpy((void *)a[3], top, frozen);
    return result;
}
FAULT(counts_32_bits) { return short_counter(12, real, a); }
FAULT(counts_64_bits) { return short_counter(8, real, a); }
FAULT(forgets_short_updates) {
    long result = CALL();
    if (a[4] < 16) *(int *)a[6] = 16;
    return result;
}

/* For CBC: (in, out, key, chain, length). */
FAULT(forgets_chain) { return short_counter(16, real, a); }

/* For GCM, whose last argument is the counter. */
FAULT(carries_past_32_bits) {
    uint8_t top = BYTES(7)[12];
    long result = CALL();
    BYTES(7)[11] += BYTES(7)[12] < top;
    return result;
}

/* For ML-KEM and ML-DSA, whose first argument is the result. Each of these leaves it right modulo q. */
FAULT(kyber_adds_q) {
    long result = CALL();
    for (int i = 0; i < 256; i++) ((short *)a[0])[i] += 3329;
    return result;
}
FAULT(dilithium_not_negative) {
    long result = CALL();
    for (int *value = (int *)a[0]; value < (int *)a[0] + 256; value++) *value = (*value % 8380417 + 8380417) % 8380417;
    return result;
}

/* For Barrett reduction. It is wrong for one short. */
FAULT(keeps_q) {
    short before[256];
    memcpy(before, (void *)a[0], sizeof before);
    long result = CALL();
    for (int i = 0; i < 256; i++) ((short *)a[0])[i] += before[i] == 3329 ? 3329 : 0;
    return result;
}

/* For Decompose: (input, low, high, 2 * gamma2). It rounds one of the ties up. */
FAULT(rounds_a_tie_up) {
    long result = CALL();
    for (int *low = (int *)a[1], *high = (int *)a[2]; low < (int *)a[1] + 256; low++, high++) {
        if (*low == a[3] / 2 && *high == 37) *low = -*low, ++*high;
    }
    return result;
}

/* For SHA-3: (data, state, block size, ...). */
FAULT(wrong_for_shake128) { return spoiled_if(a[2] == 168, real, a); }

/* For P-256's product: (a, b, r). A result of one limb comes back with the prime still added. */
FAULT(keeps_the_prime) {
    static const long prime[] = {(1L << 52) - 1, (1L << 44) - 1, 0, 1L << 36, (1L << 48) - (1L << 16)};
    long result = CALL(), *r = (long *)a[2];
    if (r[0] != 0 && (r[1] | r[2] | r[3] | r[4]) == 0) {
        long low = r[0];
        memcpy(r, prime, sizeof prime);
        r[0] = low - 1;
        r[1]++;
    }
    return result;
}

#include "entry_state.h"
#include "addresses.h"
#include "leaks.h"

#define LISTED(name) {#name, name}
static const struct {
    const char *name;
    long (*fault)(stub, long *);
} faults[] = {
    ADDRESS_FAULTS,
    LISTED(wrong_at_odd_output), LISTED(cache_overflows), LISTED(wrong_on_board), LISTED(wrong_under_qemu),
    LISTED(relies_on_vxrm), LISTED(relies_on_frm), LISTED(relies_on_v0), LISTED(leaves_frm), LISTED(resets_frm),
    LISTED(spills_state), LISTED(spills_and_wipes_state),
    LISTED(none), LISTED(wrong), LISTED(tail), LISTED(mask), LISTED(one_vlen), LISTED(longest_vl),
    LISTED(wrong_at_1088_bits), LISTED(drops_sign), LISTED(wrong_if_y_is_x),
    LISTED(unchecked_zba), LISTED(no_vsetvli), LISTED(stale_vector), LISTED(reads_past), LISTED(reads_before),
    LISTED(only_large), LISTED(upper_half), LISTED(null_at_77), LISTED(spins_at_77), LISTED(aborts_once),
    LISTED(copies_76_of_77),
    LISTED(killed), LISTED(sleeps), LISTED(crashes), LISTED(writes_past), LISTED(writes_input), LISTED(longest_key),
    LISTED(before_header), LISTED(clobbers_s11), LISTED(clobbers_fs11), LISTED(clobbers_tp), LISTED(wrong_at_100),
    LISTED(wrong_from_2000), LISTED(largest_r), LISTED(inner_padding), LISTED(counts_32_bits),
    LISTED(not_reentrant), LISTED(int_pointers), LISTED(never_called), LISTED(crashes_early), LISTED(does_nothing),
    LISTED(odd_vl), LISTED(secret_branch), LISTED(rare_secret_branch), LISTED(secret_table_index), LISTED(secret_gather),
    LISTED(secret_indexed_load), LISTED(secret_mask), LISTED(secret_division), LISTED(secret_vl), LISTED(no_leak),
    LISTED(kyber_adds_q), LISTED(dilithium_not_negative), LISTED(keeps_q), LISTED(rounds_a_tie_up),
    LISTED(wrong_for_shake128), LISTED(keeps_the_prime),
    LISTED(counts_64_bits), LISTED(forgets_short_updates), LISTED(forgets_chain), LISTED(carries_past_32_bits),
};

static struct {
    char name[80];
    long (*fault)(stub, long *);
    stub real;
} planted[16];
static size_t planted_count;

#define ENTRY(n)                                                                                   \
    static long entry##n(long a0, long a1, long a2, long a3, long a4, long a5, long a6, long a7) { \
        long a[] = {a0, a1, a2, a3, a4, a5, a6, a7};                                               \
        return planted[n].fault(planted[n].real, a);                                               \
    }
ENTRY(0) ENTRY(1) ENTRY(2) ENTRY(3) ENTRY(4) ENTRY(5) ENTRY(6) ENTRY(7)
ENTRY(8) ENTRY(9) ENTRY(10) ENTRY(11) ENTRY(12) ENTRY(13) ENTRY(14) ENTRY(15)
static const stub entries[] = {entry0, entry1, entry2,  entry3,  entry4,  entry5,  entry6,  entry7,
                               entry8, entry9, entry10, entry11, entry12, entry13, entry14, entry15};

static void write_jump(uint8_t *at, uintptr_t to) {
    int64_t distance = (int64_t)(to - (uintptr_t)at);
    uint32_t high = (uint32_t)(distance + 0x800) & 0xfffff000;
    uint32_t code[] = {high | 0x317, ((uint32_t)distance - high) << 20 | 0x30067}; /* auipc t1; jr t1 */
    memcpy(at, code, sizeof code);
    __builtin___clear_cache((char *)at - 16, (char *)at + sizeof code);
}

/* Clears the field of StubRoutines through which C2 would find the stub. */
static int forget_stub(struct dl_phdr_info *library, size_t, void *address) {
    if (strstr(library->dlpi_name, "libjvm.so") == NULL) return 0;
    for (const Elf64_Phdr *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_W)) continue;
        for (uintptr_t at = (part->p_filesz + part->p_vaddr + 7) / 8 * 8; at + 8 <= part->p_vaddr + part->p_memsz; at += 8) {
            void **field = (void **)(library->dlpi_addr + at);
            if (*field == address) *field = NULL;
        }
    }
    return 1;
}

/* The Montgomery stubs start with a stop and its message, and have their entry at the next cache line. */
static uint8_t *entry_of(uint8_t *blob) {
    static const uint32_t stop = 0xc0101073;
    return memcmp(blob, &stop, sizeof stop) == 0 ? (uint8_t *)(((uintptr_t)blob + 12 + 63) / 64 * 64) : blob;
}

static void JNICALL on_code(jvmtiEnv *, const char *name, const void *address, jint) {
    for (size_t n = 0; n < planted_count; n++) {
        if (planted[n].real != NULL || strstr(name, planted[n].name) == NULL) continue;
        if (planted[n].fault == never_called) dl_iterate_phdr(forget_stub, (void *)address);
        /* The first instructions set up a frame, so they work anywhere. */
        uint8_t *code = entry_of((uint8_t *)address);
        uint8_t *copy = mmap(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        size_t moved = 0;
        while (moved < 8) moved += (code[moved] & 3) == 3 ? 4 : 2;
        memcpy(copy + 64, code, moved);
        write_jump(copy + 64 + moved, (uintptr_t)code + moved);
        planted[n].real = (stub)(uintptr_t)(copy + 64);
        write_jump(code, (uintptr_t)entries[n]);
    }
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *, jthread) {
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    char *command;
    if ((*jvmti)->GetSystemProperty(jvmti, "sun.java.command", &command) != JVMTI_ERROR_NONE) return;
    for (size_t n = 0; n < planted_count; n++) {
        if (planted[n].fault == crashes_early && strstr(command, "rvjdk.") != NULL) *nowhere = 0;
    }
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    for (char *item = strtok(strdup(options), ","); item != NULL; item = strtok(NULL, ","), planted_count++) {
        char *colon = strchr(item, ':');
        snprintf(planted[planted_count].name, sizeof planted->name, "%.*s_stub", (int)(colon - item), item);
        for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
            if (strcmp(faults[i].name, colon + 1) == 0) planted[planted_count].fault = faults[i].fault;
        }
        if (planted[planted_count].fault == NULL) return JNI_ERR;
    }
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init, .DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return JNI_OK;
}
