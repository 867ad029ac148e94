/* A trap is a c.ebreak over the start of an instruction. Its handler logs the instructions from there to the next
   jump, puts a trap wherever that may lead, and takes its own out. So only what the code itself leads to is ever
   written, never a table beside it, and a loop runs at full speed from its second round on.
   The log has the form of QEMU's, which machines/trace.py reads. */
#include "traps.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "blobs.h"
#include "fail.h"
#include "instruction.h"
#include "stubs.h"
#include "trace.h"

enum { BREAKPOINT = 0x9002, WIDE_BREAKPOINT = 0x00100073, HOTSPOTS_STOP = 0xc0101073, AGENT_GAVE_UP = 97 };
enum { MOST_PLACES = 1 << 17, SLOTS = 2 * MOST_PLACES, MOST_ENTRIES = 1024, LONGEST_LINE = 32 };

/* An instruction that has a trap or has been logged, in this window. */
static struct place {
    uintptr_t address;
    uint16_t original;
    bool has_trap, is_logged;
    bool has_one_target; /* a jalr after its auipc */
} places[SLOTS];
static struct place *used[MOST_PLACES];
static const void *entries[MOST_ENTRIES];
static size_t used_count, entry_count, text_size;
static char text[1 << 14];
static int log_file = -1;
static bool is_locked, stops_at_entries;
static struct sigaction earlier;

/* The handler runs while gp and tp hold whatever the stub has put there, so it calls no library function. */
static long system_call(long number, long first, long second, long third) {
    register long a0 __asm__("a0") = first, a1 __asm__("a1") = second, a2 __asm__("a2") = third, a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

/* A hole in the log would look like code that never ran. */
static void cannot_go_on(void) {
    static const char complaint[] = "rvjdk agent: cannot log the code that runs (is the disk full?)\n";
    system_call(SYS_write, STDERR_FILENO, (long)complaint, sizeof complaint - 1);
    system_call(SYS_exit_group, AGENT_GAVE_UP, 0, 0);
}

static void lock(void) {
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)) system_call(SYS_sched_yield, 0, 0, 0);
}

static void unlock(void) { __atomic_clear(&is_locked, __ATOMIC_RELEASE); }

/* On all cores. Linux ignores the range. */
static void flush_code(void) { system_call(SYS_riscv_flush_icache, 0, -1, 0); }

static void flush_log(void) {
    if (text_size > 0 && system_call(SYS_write, log_file, (long)text, (long)text_size) != (long)text_size) cannot_go_on();
    text_size = 0;
}

static void put_hex(const char *before, uint64_t value, int digits) {
    while (*before != '\0') text[text_size++] = *before++;
    while (digits-- > 0) text[text_size++] = "0123456789abcdef"[value >> 4 * digits & 15];
}

static void log_instruction(uintptr_t address, uint32_t word) {
    if (text_size + LONGEST_LINE > sizeof text) flush_log();
    put_hex("0x", address, 16);
    put_hex(":  ", word, 2 * (int)length_of(word));
    text[text_size++] = '\n';
}

static struct place *slot_for(uintptr_t address) {
    size_t slot = address / 2 % SLOTS;
    while (places[slot].address != 0 && places[slot].address != address) slot = (slot + 1) % SLOTS;
    return &places[slot];
}

static struct place *place_at(uintptr_t address) {
    struct place *place = slot_for(address);
    if (place->address != 0) return place;
    if (used_count == MOST_PLACES) cannot_go_on();
    place->address = address;
    return used[used_count++] = place;
}

static bool is_watched(uintptr_t address) { return stub_at(address) != NULL || is_in_written_blob(address); }

static void set_trap(uintptr_t address) {
    struct place *place = is_watched(address) ? place_at(address) : NULL;
    if (place == NULL || place->has_trap || place->is_logged) return;
    place->original = *(volatile uint16_t *)address;
    place->has_trap = true;
    *(volatile uint16_t *)address = BREAKPOINT;
}

/* The JVM may have patched a compiled method since. */
static void take_out(struct place *place) {
    volatile uint16_t *code = (uint16_t *)place->address;
    if (place->has_trap && *code == BREAKPOINT) *code = place->original;
    place->has_trap = false;
}

static uint32_t original_at(const struct place *place) {
    if (!place->has_trap) return encoding_at(place->address);
    return is_compressed(place->original) ? place->original : place->original | (uint32_t)((uint16_t *)place->address)[1] << 16;
}

static bool is_return(struct relative jump) { return jump.opcode == JALR && jump.rd == 0 && jump.rs1 == RA; }

/* Data may follow these. */
static bool never_goes_on(uint32_t word) {
    return word == 0 || word == BREAKPOINT || word == WIDE_BREAKPOINT || word == HOTSPOTS_STOP;
}

static bool sets_vtype(uint32_t word) { return (word & 0x707f) == (0x7000 | OP_V); }

static uint32_t log_once(struct place *place) {
    uint32_t word = original_at(place);
    if (!place->is_logged) log_instruction(place->address, word);
    place->is_logged = true;
    return word;
}

/* It ends where QEMU ends a block, or before a jalr, whose target is known only once it is reached. */
static void log_block(struct place *place) {
    for (;;) {
        uint32_t word = log_once(place);
        uintptr_t next = place->address + length_of(word);
        struct relative jump = decode_relative(word);
        if (jump.opcode == BRANCH || jump.opcode == JAL) set_trap(place->address + (uintptr_t)jump.offset);
        if (jump.opcode == BRANCH || (jump.opcode == JAL && jump.rd != 0) || sets_vtype(word)) return set_trap(next);
        if (jump.opcode == JAL || jump.opcode == JALR || never_goes_on(word) || !is_watched(next)) return;
        place = place_at(next);
        if (place->has_trap || place->is_logged) return;
        struct relative following = decode_relative(original_at(place));
        if (following.opcode == JALR && !is_return(following)) {
            place->has_one_target = jump.opcode == AUIPC && jump.rd == following.rs1;
            return set_trap(next);
        }
    }
}

/* A computed jump keeps its trap, and is made here. A call does not, since HotSpot reads the calls in its code. */
static bool follow_jalr(struct place *place, struct relative jump, unsigned long *registers) {
    uintptr_t target = ((jump.rs1 == 0 ? 0 : registers[jump.rs1]) + (uintptr_t)jump.offset) & ~1ul;
    uintptr_t next = place->address + length_of(log_once(place));
    set_trap(target);
    if (jump.rd != 0) set_trap(next);
    if (jump.rd != 0 || place->has_one_target) return false;
    registers[REG_PC] = target;
    return true;
}

static void on_own_trap(struct place *place, unsigned long *registers) {
    size_t before = used_count;
    struct relative jump = decode_relative(original_at(place));
    bool keeps_trap = false;
    if (stops_at_entries) {
        log_once(place);
    } else if (jump.opcode == JALR && !is_return(jump)) {
        keeps_trap = follow_jalr(place, jump, registers);
    } else {
        log_block(place);
    }
    flush_log();
    /* The new traps first, or another thread could pass this place and miss them. */
    if (used_count != before) flush_code();
    if (!keeps_trap) take_out(place), flush_code();
}

static void on_trap(int signal, siginfo_t *info, void *context) {
    unsigned long *registers = ((ucontext_t *)context)->uc_mcontext.__gregs;
    uintptr_t pc = registers[REG_PC];
    bool is_ours = info->si_code > 0 && is_watched(pc);
    if (is_ours) {
        lock();
        struct place *place = slot_for(pc);
        if (place->has_trap) {
            on_own_trap(place, registers);
        } else {
            /* Another thread has just taken it out, unless it is the code's own. */
            is_ours = encoding_at(pc) != BREAKPOINT && encoding_at(pc) != WIDE_BREAKPOINT;
            flush_code();
        }
        unlock();
    }
    if (is_ours) return;
    if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(signal, info, context);
    sigaction(SIGTRAP, &earlier, NULL);
    if (info->si_code <= 0) raise(SIGTRAP);
}

/* Whether the stub's name, which each release decorates in its own way, has this one in it. */
static bool is_called(const struct stub *stub, const char *name) {
    for (const char *at = strstr(stub->name, name); at != NULL; at = strstr(at + 1, name)) {
        const char *end = at + strlen(name);
        if (strncmp(end, "_stub", 5) == 0) end += 5;
        if ((at == stub->name || strchr(" :", at[-1]) != NULL) && strchr(" (", *end) != NULL) return true;
    }
    return false;
}

static void add_entry(const void *entry) {
    if (entry_count == MOST_ENTRIES) give_up("too many stubs");
    entries[entry_count++] = entry;
    if (dprintf(log_file, "entry %lx\n", (unsigned long)entry) < 0) cannot_go_on();
}

/* The property has the names that rvjdk knows to be code, each with the place of its field in libjvm.so. */
void start_traps(jvmtiEnv *jvmti, const char *log) {
    char *names, *rest;
    const char *asked = getenv("RVJDK_TRAPS");
    if (asked == NULL || strcmp(asked, "on") != 0 || (*jvmti)->GetSystemProperty(jvmti, "rvjdk.traps", &names) != JVMTI_ERROR_NONE) return;
    stops_at_entries = (*jvmti)->GetSystemProperty(jvmti, "rvjdk.entriesOnly", &(char *){NULL}) == JVMTI_ERROR_NONE;
    if ((log_file = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) < 0 || dprintf(log_file, "traps\n") < 0) cannot_go_on();
    for (char *name = strtok_r(names, ",", &rest); name != NULL; name = strtok_r(NULL, ",", &rest)) {
        uintptr_t field = strtoul(strchr(name, '=') + 1, NULL, 16);
        *strchr(name, '=') = '\0';
        for (const struct stub *stub = stubs; stub < stubs + stub_count; stub++) {
            if (stub->caller == NULL && is_called(stub, name)) add_entry(entry_of(stub, field));
        }
    }
    for (const struct stub *stub = stubs; stub < stubs + stub_count; stub++) {
        if (stub->caller != NULL) add_entry(stub->code);
    }
}

bool uses_traps(void) { return log_file >= 0; }

/* The handler takes the lock too, so no signal may come between. */
static sigset_t lock_outside_handler(void) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    lock();
    return before;
}

static void unlock_outside_handler(const sigset_t *before) {
    flush_log();
    flush_code();
    unlock();
    sigprocmask(SIG_SETMASK, before, NULL);
}

void clear_traps(unsigned window) {
    sigset_t before = lock_outside_handler();
    for (; used_count > 0; *used[used_count] = (struct place){0}) take_out(used[--used_count]);
    log_instruction(0, MARKER);
    log_instruction(0, numbered_marker(window));
    unlock_outside_handler(&before);
}

static void set_traps(const void *const *addresses, size_t count) {
    /* At the first use, which is after call.c has put in its own handler. */
    static bool has_handler;
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    if (!has_handler && sigaction(SIGTRAP, &action, &earlier) != 0) give_up("cannot catch signals");
    has_handler = true;
    sigset_t before = lock_outside_handler();
    for (size_t i = 0; i < count; i++) set_trap((uintptr_t)addresses[i]);
    unlock_outside_handler(&before);
}

void trap_entry(const void *entry) { set_traps(&entry, 1); }
void trap_all_entries(void) { set_traps(entries, entry_count); }
