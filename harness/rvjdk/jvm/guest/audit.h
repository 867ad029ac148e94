/* Judges every address that a call touches. translator.c runs the call. */
#ifndef RVJDK_AUDIT_H
#define RVJDK_AUDIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "translator.h"

/* What the profile says. */
struct audited_cpu {
    bool traps_scalar, traps_vector;
    uint64_t cache_block;
};

/* Memory of an argument. Each access to it must be made of whole `unit`s. */
struct region {
    uint64_t start, end, unit;
    bool is_for_stores, is_constant;
};

enum offence { IS_STRAY, IS_MISALIGNED, IS_TORN };
enum place { NEAR_ARGUMENT, BELOW_SP, ABOVE_FRAME, IN_OWN_CODE, ELSEWHERE };

struct finding {
    enum offence offence;
    enum place place; /* of a stray access */
    bool is_store;
    uint64_t pc, address, width, unit;
    uint32_t word;
    int64_t exit; /* the offset at which the stub last jumped */
};

/* The bytes of one aligned line that one load has read. */
enum { LINE = 64 };
struct constant_line {
    int64_t site; /* the load's offset from the stub's code */
    uint64_t address, mask;
    uint8_t content[LINE];
};

/* For one batch. */
void start_audit(const struct stub *stub, const uint8_t *entry, struct audited_cpu cpu);
size_t constants_read(const struct constant_line **lines);
void stop_audit(void);

/* For one case. No constant lies in the `size` bytes from any of the `arenas`. */
void start_audited_case(const uint64_t *arenas, size_t count, size_t size);
size_t findings_of_case(const struct finding **findings);
/* The targets of the jumps, and of both ways of the branches, that no earlier case took; as offsets from the stub. */
size_t new_edges_of_case(const int64_t **offsets);

/* For one call. */
void allow_region(struct region region);
void end_audited_call(bool has_returned);

/* For translator.c. `x` has the integer registers. */
void audit_entry(const uint64_t *x);
void audit_access(struct site *site, const uint64_t *x);
void audit_edge(struct site *site);
void audit_sp(uint64_t sp);

#endif
