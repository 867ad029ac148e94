/* Code is copied a run at a time, from where it is entered to the end of its stub or page. Jumps within a run stay
   jumps. Any other goes through `on_callout`, which finds or makes the run that can be entered there.
   The stub's floating-point and vector registers stay in the CPU meanwhile, so nothing here may use them. */
#include "translator.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "audit.h"
#include "fail.h"
#include "isolation.h"
#include "pages.h"
#include "vectors.h"

enum { T4 = 29, T5 = 30, T6 = 31 };
enum { BNE = 1, BLTU = 6, BGEU = 7, UNSIGNED_BYTE = 4, DOUBLE_WORD = 3, SHIFT_LEFT = 1, OR = 6, SUB = 0x20 };
/* A halfword's copy has under 150 bytes, and jal reaches 1 MiB. */
enum { LONGEST_RUN = 12 << 10, CODE_SIZE = 64 << 20, MOST_SITES = 1 << 18, DOORS = 1 << 14, MOST_LIBRARIES = 256 };
enum { MAX_VLENB = 8192 / 8 };
/* Far from the code cache, since QEMU logs all code that it runs near there. */
#define WANTED_PLACE ((void *)(48ul << 30))

/* The code, and the data that it reaches with auipc. */
struct area {
    uint8_t code[CODE_SIZE];
    void (*callout)(void);
    struct site sites[MOST_SITES];
    /* Where a callout can enter the copy of an instruction. */
    struct door {
        uint64_t pc, copy;
    } doors[DOORS];
};

struct range {
    uintptr_t start, size;
};

void callout(void);

__attribute__((visibility("hidden"))) uint64_t translated_x[32];
static uint64_t *const x = translated_x;
static struct area *area;
static uint8_t *at, *thunk, *entry_copy;
static uint32_t site_count, door_count;
static const struct stub *audited;
static uint8_t *audited_entry;
static uint16_t under_breakpoint;
static uint64_t return_address, exit_pc;
static struct range libraries[MOST_LIBRARIES], libc, loader;
static size_t library_count;
static bool has_vector;

static struct {
    uint64_t start, end;
    bool begins_instruction[LONGEST_RUN / 2];
    uint8_t *copies[LONGEST_RUN / 2];
    struct {
        uint8_t *at;
        uint64_t target;
    } jumps[LONGEST_RUN];
    size_t jump_count;
} run;

static bool holds(struct range range, uintptr_t address) { return address - range.start < range.size; }
bool is_in_libc(uintptr_t pc) { return holds(libc, pc); }
bool is_in_loader(uintptr_t pc) { return holds(loader, pc); }
int64_t last_exit(void) { return (int64_t)(exit_pc - (uintptr_t)audited->code); }

static int note_library(struct dl_phdr_info *library, size_t, void *) {
    struct range range = {library->dlpi_addr, 0};
    for (const Elf64_Phdr *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD) range.size = part->p_vaddr + part->p_memsz;
    }
    if (holds(range, (uintptr_t)gnu_get_libc_version())) libc = range;
    if (range.start == getauxval(AT_BASE)) loader = range;
    libraries[library_count++] = range;
    return library_count == MOST_LIBRARIES;
}

static bool is_in_a_library(uintptr_t pc) {
    for (size_t i = 0; i < library_count; i++) {
        if (holds(libraries[i], pc)) return true;
    }
    return false;
}

static void put_at(uint8_t *place, uint32_t word) {
    ((uint16_t *)place)[0] = (uint16_t)word;
    if (!is_compressed(word)) ((uint16_t *)place)[1] = (uint16_t)(word >> 16);
}

static void put(uint32_t word) {
    put_at(at, word);
    at += length_of(word);
}

static uint32_t i_type(uint32_t opcode, uint32_t funct3, uint32_t rd, uint32_t rs1, int64_t value) {
    return (uint32_t)value << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}

static uint32_t r_type(uint32_t funct7, uint32_t funct3, uint32_t rd, uint32_t rs1, uint32_t rs2) {
    return i_type(OP, funct3, rd, rs1, funct7 << 5 | rs2);
}

static uint32_t branch(uint32_t condition, uint32_t rs1, uint32_t rs2, int64_t distance) {
    uint32_t d = (uint32_t)distance;
    return bits(d, 10, 5) << 25 | rs2 << 20 | rs1 << 15 | condition << 12 | bits(d, 4, 1) << 8 | BRANCH;
}

static uint32_t jal(uint32_t rd, int64_t distance) {
    uint32_t d = (uint32_t)distance;
    return bits(d, 20, 20) << 31 | bits(d, 10, 1) << 21 | bits(d, 11, 11) << 20 | bits(d, 19, 12) << 12 | rd << 7 | JAL;
}

static uint32_t upper(int64_t value) { return (uint32_t)(value + 0x800) & 0xfffff000; }

static void put_load(uint32_t rd, const void *from) {
    int64_t distance = (const uint8_t *)from - at;
    put(upper(distance) | rd << 7 | AUIPC);
    put(i_type(LOAD, DOUBLE_WORD, rd, rd, distance));
}

static void put_keep(uint32_t reg, int32_t place) {
    put(bits((uint32_t)place, 11, 5) << 25 | reg << 20 | SP << 15 | DOUBLE_WORD << 12 | bits((uint32_t)place, 4, 0) << 7 | STORE);
}

static void put_borrowing(void) {
    put_keep(T5, KEPT_T5);
    put_keep(T6, KEPT_T6);
}

static void put_giving_back(void) {
    put(i_type(LOAD, DOUBLE_WORD, T5, SP, KEPT_T5));
    put(i_type(LOAD, DOUBLE_WORD, T6, SP, KEPT_T6));
}

static struct site *new_site(enum event event, uint64_t pc) {
    if (site_count == MOST_SITES) give_up("a stub calls too much code to be audited");
    struct site *site = &area->sites[site_count++];
    site->event = event;
    site->pc = pc;
    return site;
}

/* A branch over the call has this distance. */
enum { PAST_CALL = 16 };

static void put_call(const struct site *site) {
    int64_t number = site - area->sites;
    put(upper(number) | T5 << 7 | LUI);
    put(i_type(OP_IMM, 0, T5, T5, number));
    put(jal(T6, thunk - at));
}

static void put_callout(const struct site *site) {
    put_borrowing();
    put_call(site);
    put_giving_back();
}

static void put_edge(uint64_t target) {
    struct site *site = new_site(EDGE, target);
    put_borrowing();
    put_load(T5, &site->limit);
    put(branch(BNE, T5, 0, PAST_CALL));
    put_call(site);
    put_giving_back();
}

/* Leaves the base register's distance from `*low` in t6. */
static void put_distance(uint32_t base, const uint64_t *low) {
    put_load(T6, low);
    if (base >= T5) put(i_type(LOAD, DOUBLE_WORD, T5, SP, base == T5 ? KEPT_T5 : KEPT_T6));
    put(r_type(SUB, 0, T6, base >= T5 ? T5 : base, T6));
}

/* It branches over the call that must follow it. */
static void put_seen_check(const struct site *site) {
    put_distance(site->access.base, &site->seen_low);
    put_load(T5, &site->seen_size);
    uint8_t *outside = at;
    at += 4;
    put_load(T5, &site->seen);
    put(r_type(0, 0, T5, T5, T6));
    put(i_type(LOAD, UNSIGNED_BYTE, T5, T5, 0));
    put(branch(BNE, T5, 0, PAST_CALL));
    put_at(outside, branch(BGEU, T6, T5, at - outside));
}

static void put_scalar_check(const struct site *site) {
    put_borrowing();
    put_distance(site->access.base, &site->low);
    if (site->access.width > 1) {
        /* A remainder makes the distance huge. */
        put(i_type(OP_IMM, SHIFT_LEFT, T5, T6, 64 - __builtin_ctz(site->access.width)));
        put(r_type(0, OR, T6, T6, T5));
    }
    put_load(T5, &site->limit);
    uint8_t *within = at;
    at += 4;
    if (IS_ISOLATED && !site->access.is_store) put_seen_check(site);
    put_call(site);
    put_at(within, branch(BLTU, T6, T5, at - within));
    put_giving_back();
}

static void put_constant(uint32_t rd, uint64_t value) {
    struct site *holder = new_site(JUMP, 0);
    holder->low = value;
    if (rd != 0) put_load(rd, &holder->low);
}

static struct door *door_for(uint64_t pc) {
    size_t place = pc / 2 % DOORS;
    while (area->doors[place].pc != 0 && area->doors[place].pc != pc) place = (place + 1) % DOORS;
    return &area->doors[place];
}

static void put_door(uint64_t pc) {
    struct door *door = door_for(pc);
    if (door->pc == 0 && ++door_count == DOORS) give_up("a stub calls too much code to be audited");
    *door = (struct door){pc, (uintptr_t)at};
    put_giving_back();
    put_edge(pc);
}

/* `jump` is JAL or JALR. */
static void put_far_jump(uint64_t pc, uint32_t length, struct relative jump) {
    struct site *site = new_site(JUMP, pc);
    site->jump = jump;
    site->low = pc + length;
    put_callout(site);
    /* Only the stub's last return comes back here. */
    put(i_type(JALR, 0, 0, jump.rs1, jump.opcode == JALR ? jump.offset : 0));
}

static void put_jump(uint64_t pc, int64_t offset) {
    uint64_t target = pc + (uint64_t)offset;
    if (target < run.start || target >= run.end || !run.begins_instruction[(target - run.start) / 2]) {
        return put_far_jump(pc, 0, (struct relative){JAL, .offset = offset});
    }
    put_edge(target);
    run.jumps[run.jump_count].at = at;
    run.jumps[run.jump_count++].target = target;
    at += 4;
}

static void put_branch(uint64_t pc, uint64_t next, struct relative original) {
    uint8_t *opposite = at;
    at += 4;
    put_jump(pc, original.offset);
    put_at(opposite, branch(original.condition ^ 1, original.rs1, original.rs2, at - opposite));
    put_edge(next);
}

static void put_plain(uint64_t pc, uint32_t word) {
    struct access access = decode_access(word);
    if (access.addressing != NO_ACCESS) {
        struct site *site = new_site(ACCESS, pc);
        site->word = word;
        site->access = access;
        (access.addressing == SCALAR ? put_scalar_check : put_callout)(site);
        site->copy = (uintptr_t)at;
    }
    put(word);
    if (may_set_sp(word)) put_callout(new_site(SP_SET, pc));
}

static uint32_t original_at(uint64_t pc) {
    if (pc != (uintptr_t)audited_entry || under_breakpoint == 0) return encoding_at(pc);
    return is_compressed(under_breakpoint) ? under_breakpoint : under_breakpoint | (uint32_t)((uint16_t *)pc)[1] << 16;
}

static void put_instruction(uint64_t pc, uint32_t word) {
    struct relative relative = decode_relative(word);
    uint64_t next = pc + length_of(word);
    if (relative.opcode == 0) {
        put_plain(pc, word);
    } else if (relative.opcode == AUIPC) {
        put_constant(relative.rd, pc + (uint64_t)relative.offset);
    } else if (relative.opcode == BRANCH) {
        put_branch(pc, next, relative);
    } else if (relative.opcode == JAL && relative.rd == 0) {
        put_jump(pc, relative.offset);
    } else {
        put_far_jump(pc, length_of(word), relative);
        if (relative.rd != 0) put_door(next);
    }
}

/* What follows the first instruction may be data, which does no harm, but it must be there to be read. */
static void find_instructions(uint64_t start) {
    const struct stub *stub = stub_at(start);
    uint64_t limit = stub != NULL ? (uintptr_t)stub->code + stub->size : (start | (PAGE - 1)) + 1;
    if (limit > start + LONGEST_RUN) limit = start + LONGEST_RUN;
    memset(run.begins_instruction, false, sizeof run.begins_instruction);
    run.start = run.end = start;
    run.jump_count = 0;
    do {
        run.begins_instruction[(run.end - start) / 2] = true;
        run.end += length_of(original_at(run.end));
    } while (run.end < limit && run.end + length_of(*(const uint16_t *)run.end) <= limit);
}

/* The strict QEMU would take code in a writable page for the JVM's own, and report the copy's accesses too. */
static void translate(uint64_t start) {
    enum { LONGEST_COPY = 1 << 20 };
    thunk = at;
    if (at + LONGEST_COPY > area->code + CODE_SIZE) give_up("a stub calls too much code to be audited");
    put_keep(T4, KEPT_T4);
    put_load(T4, &area->callout);
    put(i_type(JALR, 0, 0, T4, 0));
    find_instructions(start);
    if (entry_copy == NULL) {
        entry_copy = at;
        put_callout(new_site(ENTRY, start));
    }
    put_door(start);
    for (uint64_t pc = start; pc < run.end; pc += length_of(original_at(pc))) {
        run.copies[(pc - start) / 2] = at;
        put_instruction(pc, original_at(pc));
    }
    put_jump(run.end, 0);
    for (size_t i = 0; i < run.jump_count; i++) {
        put_at(run.jumps[i].at, jal(0, run.copies[(run.jumps[i].target - start) / 2] - run.jumps[i].at));
    }
    __builtin___clear_cache((char *)thunk, (char *)at);
    at += -(uintptr_t)at % HOST_PAGE;
    if (mprotect(thunk, (size_t)(at - thunk), PROT_READ | PROT_EXEC) != 0) give_up("no memory for the audit");
}

/* A system call or the C library may change the vector registers. */
static void translate_during_call(uint64_t pc) {
    static uint8_t vectors[32 * MAX_VLENB] __attribute__((aligned(8)));
    struct vector_state state;
    if (has_vector) read_vector_state(&state, vectors);
    translate(pc);
    if (has_vector) write_vector_state(&state, vectors);
}

static uintptr_t follow(const struct site *site, uintptr_t back) {
    const struct relative *jump = &site->jump;
    uint64_t target = ((jump->opcode == JALR ? x[jump->rs1] : site->pc) + (uint64_t)jump->offset) & ~1ul;
    if (target == return_address && jump->opcode == JALR && jump->rd == 0) return back;
    if (jump->rd != 0) x[jump->rd] = site->low;
    if (site->pc - (uintptr_t)audited->code < audited->size) exit_pc = site->pc;
    /* A Java method that calls the JVM's runtime has left the intrinsic. A C++ function does not need t5 and t6. */
    if (is_java(audited) && is_in_a_library(target)) return target;
    if (IS_ISOLATED && !is_in_closure(target, target + 2)) escape("jumps out of its closure, to", target);
    if (door_for(target)->pc == 0) translate_during_call(target);
    return door_for(target)->copy;
}

/* Returns where to go on. */
__attribute__((visibility("hidden"))) uintptr_t on_callout(uint64_t number, uintptr_t back) {
    struct site *site = &area->sites[number];
    switch (site->event) {
    case ACCESS: audit_access(site, x); break;
    case EDGE: audit_edge(site); break;
    case SP_SET: audit_sp(x[SP]); break;
    case JUMP: return follow(site, back);
    case ENTRY:
        return_address = x[RA];
        audit_entry(x);
    }
    return back;
}

static void swap_breakpoint(void) {
    uint16_t *place = (uint16_t *)audited_entry, other = *place;
    *place = under_breakpoint;
    under_breakpoint = other;
    __builtin___clear_cache((char *)place, (char *)(place + 1));
}

void start_translating(const struct stub *stub, const uint8_t *entry) {
    area = mmap(WANTED_PLACE, sizeof *area, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED) give_up("no memory for the audit");
    area->callout = callout;
    has_vector = can_use_vectors();
    library_count = site_count = door_count = 0;
    if (!IS_ISOLATED) dl_iterate_phdr(note_library, NULL);
    audited = stub;
    audited_entry = (uint8_t *)entry;
    at = area->code;
    entry_copy = NULL;
    translate((uintptr_t)entry);
    if (is_java(stub)) swap_breakpoint();
}

void stop_translating(void) {
    if (is_java(audited)) swap_breakpoint();
    munmap(area, sizeof *area);
    audited = NULL;
}

const void *translated_entry(void) { return entry_copy; }

bool translator_trap(ucontext_t *context) {
    if (audited == NULL || !is_java(audited)) return false;
    unsigned long *pc = &context->uc_mcontext.__gregs[REG_PC];
    if (*pc == (uintptr_t)audited_entry) return *pc = (uintptr_t)entry_copy, true;
    /* The JVM knows what to do about a safepoint poll only at its own address. */
    for (const struct site *site = area->sites; site < area->sites + site_count; site++) {
        if (site->copy == *pc) return *pc = site->pc, true;
    }
    return false;
}
