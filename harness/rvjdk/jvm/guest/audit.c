/* The stub's floating-point and vector registers are live while this runs, so it calls no library function. */
#include "audit.h"

#include <string.h>

#include "fail.h"
#include "isolation.h"
#include "pages.h"
#include "vectors.h"

#pragma GCC optimize("no-tree-loop-distribute-patterns")

enum { MOST_REGIONS = 16, MOST_ARENAS = 8, MOST_FINDINGS = 200, MOST_EDGES = 1 << 14, MOST_SHORTCUTS = 1 << 12 };
enum { SEEN_SIZE = 8 << 10, MOST_SEEN = 1 << 10 };
enum { MOST_LINES = 1 << 17, LINE_SLOTS = 2 * MOST_LINES, MAX_VLENB = 8192 / 8 };
/* call.c's stack has this size, and as much unmapped memory on each side. */
enum { STACK_SIZE = 256 << 10, NEAR_SP = 64 << 10, XTHREAD = 23, THREAD_SIZE = PAGE, JUNK = 0x5b };

static const struct stub *audited;
static struct audited_cpu cpu;
static uint32_t case_number;
static uint64_t arenas[MOST_ARENAS], arena_size, entry_sp, last_sp, java_thread;
static struct region regions[MOST_REGIONS];
static struct finding findings[MOST_FINDINGS];
static int64_t edges[MOST_EDGES];
/* The sites that do not call out for some addresses. */
static struct site *shortcuts[MOST_SHORTCUTS];
static struct constant_line lines[MOST_LINES];
static uint32_t line_slots[LINE_SLOTS], slot_of_line[MOST_LINES]; /* a slot has a line's number plus one */
static size_t arena_count, region_count, finding_count, edge_count, shortcut_count, line_count, copied_lines;
static uint8_t seen[MOST_SEEN][SEEN_SIZE];
static size_t seen_count;
static uint8_t vectors[32 * MAX_VLENB] __attribute__((aligned(8)));

static void forget_lines_from(size_t first) {
    while (line_count > first) line_slots[slot_of_line[--line_count]] = 0;
}

void start_audit(const struct stub *stub, const uint8_t *entry, struct audited_cpu given) {
    audited = stub;
    cpu = given;
    forget_lines_from(copied_lines = 0);
    memset(seen, 0, seen_count * SEEN_SIZE);
    seen_count = 0;
    start_translating(stub, entry);
}

void stop_audit(void) { stop_translating(); }

void start_audited_case(const uint64_t *given, size_t count, size_t size) {
    for (arena_count = 0; arena_count < count; arena_count++) arenas[arena_count] = given[arena_count];
    arena_size = size;
    finding_count = edge_count = 0;
    case_number++;
}

size_t constants_read(const struct constant_line **found) { return *found = lines, line_count; }
size_t findings_of_case(const struct finding **found) { return *found = findings, finding_count; }
size_t new_edges_of_case(const int64_t **found) { return *found = edges, edge_count; }

void allow_region(struct region region) {
    if (region_count == MOST_REGIONS) give_up("a call has too many arrays");
    regions[region_count++] = region;
}

static void forget_shortcuts(void) {
    while (shortcut_count > 0) shortcuts[--shortcut_count]->limit = 0;
}

void end_audited_call(bool has_returned) {
    forget_shortcuts();
    region_count = 0;
    /* After a fault, one of the new lines may not exist, unless they all lie in a closure. */
    if (!has_returned && !IS_ISOLATED) forget_lines_from(copied_lines);
    for (; copied_lines < line_count; copied_lines++) {
        memcpy(lines[copied_lines].content, (const void *)lines[copied_lines].address, LINE);
    }
}

void audit_entry(const uint64_t *x) {
    entry_sp = last_sp = x[SP];
    java_thread = x[XTHREAD];
}

void audit_edge(struct site *site) {
    site->limit = 1;
    if (edge_count == MOST_EDGES) give_up("a stub calls too much code to be audited");
    edges[edge_count++] = (int64_t)(site->pc - (uintptr_t)audited->code);
}

/* What lay below sp a moment ago is overwritten, as by a signal. A stub that has failed is left to finish. */
void audit_sp(uint64_t sp) {
    if (sp > last_sp) forget_shortcuts();
    if (sp < last_sp && last_sp <= entry_sp && entry_sp - sp < NEAR_SP && finding_count == 0) {
        for (uint64_t at = (sp + 7) & -8ul; at + 8 <= last_sp; at += 8) *(uint64_t *)at = JUNK * 0x0101010101010101ul;
    }
    last_sp = sp;
}

static void report(struct site *site, struct finding finding) {
    if (site->reported_in[finding.offence] == case_number || finding_count == MOST_FINDINGS) return;
    site->reported_in[finding.offence] = case_number;
    finding.is_store = site->access.is_store;
    finding.pc = site->pc;
    finding.word = site->word;
    finding.exit = last_exit();
    findings[finding_count++] = finding;
}

static struct constant_line *line_for(int64_t site, uint64_t address) {
    uint32_t slot = (uint32_t)((address / LINE + (uint64_t)site * 0x9e3779b1u) % LINE_SLOTS);
    for (; line_slots[slot] != 0; slot = (slot + 1) % LINE_SLOTS) {
        struct constant_line *line = &lines[line_slots[slot] - 1];
        if (line->address == address && line->site == site) return line;
    }
    if (line_count == MOST_LINES) give_up("a stub reads too many constants to be audited");
    struct constant_line *line = &lines[line_count];
    line->site = site;
    line->address = address;
    line->mask = 0;
    slot_of_line[line_count] = slot;
    line_slots[slot] = (uint32_t)++line_count;
    return line;
}

static void note_constant(const struct site *site, uint64_t start, uint64_t end) {
    if (IS_ISOLATED && !is_in_closure(start, end)) escape("reads outside its closure, at", start);
    for (uint64_t address = start & -(uint64_t)LINE; address < end; address += LINE) {
        uint64_t from = start > address ? start - address : 0, to = end - address < LINE ? end - address : LINE;
        line_for((int64_t)(site->pc - (uintptr_t)audited->code), address)->mask |= ~0ul >> (LINE - (to - from)) << from;
    }
}

/* A table lookup would call out at each step. Only in a closure is an address sure to stay a constant's. */
static void remember_constant(struct site *site, uint64_t start, uint64_t size) {
    uint64_t base = start - (uint64_t)(int64_t)site->access.displacement;
    if (site->seen == NULL && seen_count < MOST_SEEN) {
        site->seen = seen[seen_count++];
        site->seen_low = base - SEEN_SIZE / 2;
        site->seen_size = SEEN_SIZE;
    }
    if (base - site->seen_low < site->seen_size && size <= UINT8_MAX) site->seen[base - site->seen_low] = (uint8_t)size;
}

static bool is_in_an_arena(uint64_t address) {
    for (size_t i = 0; i < arena_count; i++) {
        if (address - arenas[i] < arena_size) return true;
    }
    return false;
}

/* HotSpot stores zero a page or more below sp, to meet the stack's end early. */
static bool is_stack_bang(const struct access *access, uint64_t address, uint64_t sp) {
    bool is_in_reach = sp - address >= PAGE && sp - address < 2 * STACK_SIZE;
    return access->addressing == SCALAR && access->is_store && access->second == 0 && is_in_reach;
}

static enum place place_of(uint64_t address, uint64_t sp) {
    /* Beside a Java thread's stack there can be any other mapping. */
    if (is_in_an_arena(address)) return NEAR_ARGUMENT;
    if (address < sp && entry_sp - address < (is_java(audited) ? NEAR_SP : 2 * STACK_SIZE)) return BELOW_SP;
    if (!is_java(audited) && address + NEAR_SP - entry_sp < NEAR_SP + STACK_SIZE) return ABOVE_FRAME;
    return address - (uintptr_t)audited->code < audited->size ? IN_OWN_CODE : ELSEWHERE;
}

/* Returns the memory around these bytes in which the same access is as good; none if it is bad. */
static struct region check_place(struct site *site, uint64_t start, uint64_t end, uint64_t sp) {
    bool is_store = site->access.is_store;
    uint64_t first_outside = start;
    for (const struct region *region = regions; region < regions + region_count; region++) {
        if (region->is_for_stores != is_store || start < region->start || start >= region->end) continue;
        if (end <= region->end) return *region;
        if (first_outside < region->end) first_outside = region->end;
    }
    if (sp <= start && start < entry_sp && entry_sp - sp <= STACK_SIZE) {
        if (end <= entry_sp) return (struct region){sp, entry_sp, 1, is_store, false};
        first_outside = entry_sp;
    }
    enum place place = place_of(first_outside, sp);
    struct region just_these = {start, end, 1, is_store, false};
    if (is_java(audited) && start - java_thread < THREAD_SIZE) return just_these;
    if (is_stack_bang(&site->access, start, sp)) return just_these;
    /* The loader binds a function at its first call, and does that safely. */
    if (place == ELSEWHERE && is_in_loader(site->pc)) return just_these;
    if (place >= IN_OWN_CODE && !is_store) {
        note_constant(site, start, end);
        just_these.is_constant = true;
        return just_these;
    }
    if (IS_ISOLATED && place >= IN_OWN_CODE) escape("writes static memory, at", start);
    report(site, (struct finding){IS_STRAY, place, .address = first_outside, .width = end - start});
    return (struct region){.unit = 1};
}

/* `size` bytes in a row, in elements of `width`. */
static struct region check(struct site *site, uint64_t start, uint64_t size, uint64_t width, uint64_t sp) {
    if (size == 0) return (struct region){0};
    struct region region = check_place(site, start, start + size, sp);
    bool traps = site->access.addressing == SCALAR ? cpu.traps_scalar : cpu.traps_vector;
    /* The C library is misaligned on purpose where hwprobe calls that fast, as QEMU may on a profile that traps. */
    if (traps && (start & (width - 1)) != 0 && !is_in_libc(site->pc) && !is_in_loader(site->pc)) {
        report(site, (struct finding){IS_MISALIGNED, .address = start, .width = width});
    }
    if (((start | width) & (region.unit - 1)) != 0) {
        report(site, (struct finding){IS_TORN, .address = start, .width = width, .unit = region.unit});
    }
    if (IS_ISOLATED && region.is_constant && (start & (width - 1)) == 0) remember_constant(site, start, size);
    return region;
}

static void check_scalar(struct site *site, uint64_t base, uint64_t sp) {
    uint64_t width = site->access.width, address = base + (uint64_t)(int64_t)site->access.displacement;
    struct region region = check(site, address, width, width, sp);
    if (region.end == 0 || (site->limit == 0 && shortcut_count == MOST_SHORTCUTS)) return;
    if (site->limit == 0) shortcuts[shortcut_count++] = site;
    /* Only addresses with the same remainder, which have the same verdict on their alignment. */
    uint64_t before = (address - region.start) & -width;
    site->low = base - before;
    site->limit = region.end - width - (address - before) + 1;
}

static uint64_t index_at(uint64_t start, uint64_t width) {
    const void *index = vectors + start % sizeof vectors;
    return width == 1 ? *(const uint8_t *)index : width == 2 ? *(const uint16_t *)index
         : width == 4 ? *(const uint32_t *)index : *(const uint64_t *)index;
}

static void check_vector(struct site *site, const uint64_t *x) {
    const struct access *access = &site->access;
    struct vector_state state;
    read_vector_state(&state, access->is_masked || access->addressing == INDEXED ? vectors : NULL);
    uint64_t base = x[access->base], count = state.vl, width = access->width;
    if (access->addressing == INDEXED) width = 1u << (state.vtype >> 3 & 3);
    if (access->addressing == WHOLE_REGISTERS) count = state.vlenb / width;
    if (access->addressing == MASK_BITS) count = (count + 7) / 8;
    /* The other elements of a fault-only-first load may lie anywhere: that is what it is for. */
    if (access->addressing == FIRST_ONLY && count > 1) count = 1;
    uint64_t segment = width * access->fields, stride = access->addressing == STRIDED ? x[access->second] : segment;
    if (!access->is_masked && access->addressing < STRIDED) return (void)check(site, base, count * segment, width, x[SP]);
    uint64_t page_of_constants = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (access->is_masked && !(vectors[i / 8] >> i % 8 & 1)) continue;
        uint64_t offset = i * stride;
        if (access->addressing == INDEXED) offset = index_at(access->second * state.vlenb + i * access->width, access->width);
        uint64_t start = base + offset;
        bool is_aligned = (start & (width - 1)) == 0;
        if (is_aligned && start - site->seen_low < site->seen_size && site->seen[start - site->seen_low] >= segment) continue;
        /* A table lookup has most of its elements in one page. */
        if (!IS_ISOLATED && is_aligned && start - page_of_constants <= PAGE - segment) {
            note_constant(site, start, start + segment);
        } else if (check(site, start, segment, width, x[SP]).is_constant) {
            page_of_constants = start & -(uint64_t)PAGE;
        }
    }
}

/* Flat, since an emulator takes long over each return. */
__attribute__((flatten)) void audit_access(struct site *site, const uint64_t *x) {
    uint64_t base = x[site->access.base];
    if (site->access.addressing == SCALAR) {
        check_scalar(site, base, x[SP]);
    } else if (site->access.addressing == CACHE_BLOCK) {
        check(site, base & -cpu.cache_block, cpu.cache_block, cpu.cache_block, x[SP]);
    } else {
        check_vector(site, x);
    }
}
