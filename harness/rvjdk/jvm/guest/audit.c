/* The alignment audit. QEMU never traps a misaligned access, so each load and store is replaced with an illegal
   instruction; the handler looks at the address and lets a copy of the original run. */
#include "audit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fail.h"
#include "vectors.h"

enum { COPY_SIZE = 8, MAX_VLENB = 8192 / 8 };

static const struct stub *audited;
static const struct site *sites;
static uint32_t site_count;
static struct site_record *records;
static uint32_t *site_at; /* by offset: the site's number plus one */
static uint8_t *copies;   /* each original instruction, followed by zeros, which are illegal */
static uint8_t vectors[32 * MAX_VLENB] __attribute__((aligned(8)));

static void flush_code(void) {
    __builtin___clear_cache((char *)audited->code, (char *)audited->code + audited->size);
}

struct site_record *start_audit(const struct stub *stub, const struct site *given, uint32_t count) {
    audited = stub;
    sites = given;
    site_count = count;
    records = calloc(count, sizeof *records);
    site_at = calloc(stub->size, sizeof *site_at);
    copies = mmap(NULL, count * COPY_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (records == NULL || site_at == NULL || copies == MAP_FAILED) give_up("no memory for the audit");
    for (uint32_t i = 0; i < count; i++) {
        memcpy(copies + i * COPY_SIZE, stub->code + sites[i].offset, (size_t)sites[i].length);
        memset(stub->code + sites[i].offset, 0, (size_t)sites[i].length);
        site_at[sites[i].offset] = i + 1;
    }
    __builtin___clear_cache((char *)copies, (char *)copies + count * COPY_SIZE);
    flush_code();
    return records;
}

void stop_audit(void) {
    for (uint32_t i = 0; i < site_count; i++) {
        memcpy(audited->code + sites[i].offset, copies + i * COPY_SIZE, (size_t)sites[i].length);
    }
    flush_code();
    munmap(copies, site_count * COPY_SIZE);
    free(site_at);
    free(records);
    audited = NULL;
}

static void note(struct site_record *record, uint64_t address, uint64_t width) {
    if (address % width != 0 && record->misaligned_address == 0) record->misaligned_address = address;
}

static void observe(const struct site *site, struct site_record *record, const unsigned long *x) {
    uint64_t base = x[site->base] + (uint64_t)(int64_t)site->displacement, width = (uint64_t)site->width;
    record->accesses++;
    if (site->addressing == SCALAR || site->addressing == WHOLE_REGISTER) {
        note(record, base, width);
        return;
    }
    struct vector_state state;
    read_vector_state(&state, site->masked || site->addressing == INDEXED ? vectors : NULL);
    uint64_t vl = state.vl, element_width = 1u << (state.vtype >> 3 & 3), vlenb = state.vlenb;
    /* x[0] is the pc in a signal's context. */
    uint64_t stride = site->addressing == UNIT_STRIDE ? width : site->second == 0 ? 0 : x[site->second];
    for (uint64_t i = 0; i < vl; i++) {
        if (site->masked && !(vectors[i / 8] >> i % 8 & 1)) continue;
        if (site->addressing == INDEXED) {
            /* The index's lowest byte decides the alignment. */
            note(record, base + vectors[((uint64_t)site->second * vlenb + i * width) % sizeof vectors], element_width);
        } else {
            note(record, base + i * stride, width);
        }
    }
}

bool audit_trap(ucontext_t *context) {
    if (audited == NULL) return false;
    unsigned long *x = context->uc_mcontext.__gregs;
    uintptr_t in_stub = x[REG_PC] - (uintptr_t)audited->code, in_copies = x[REG_PC] - (uintptr_t)copies;
    if (in_stub < audited->size && site_at[in_stub] != 0) {
        uint32_t i = site_at[in_stub] - 1;
        observe(&sites[i], &records[i], x);
        x[REG_PC] = (uintptr_t)copies + i * COPY_SIZE;
        return true;
    }
    if (in_copies < site_count * COPY_SIZE && in_copies % COPY_SIZE != 0) {
        const struct site *site = &sites[in_copies / COPY_SIZE];
        x[REG_PC] = (uintptr_t)audited->code + (uintptr_t)(site->offset + site->length);
        return true;
    }
    return false;
}
