/* Runs a copy of a stub, and of all that it calls, which tells audit.c of its accesses and of the paths that it takes.
   The copy sees the original's addresses, in auipc and in return addresses. It needs no help from an emulator. */
#ifndef RVJDK_TRANSLATOR_H
#define RVJDK_TRANSLATOR_H

/* The copy borrows t4, t5 and t6, and keeps them this far below sp meanwhile. callout.S shares these. */
#define KEPT_T4 (-2048)
#define KEPT_T5 (-2040)
#define KEPT_T6 (-2032)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "instruction.h"
#include "stubs.h"

enum event { ENTRY, ACCESS, EDGE, SP_SET, JUMP };

/* A place at which the copy calls out. */
struct site {
    /* A scalar access does not if its base register is `low`, plus a multiple of its width that is below `limit`.
       An edge does not unless `limit` is 0. For a jump, `low` is its return address. */
    uint64_t low, limit;
    /* Nor does a load, if its base register is `seen_low` plus an index below `seen_size` at which `seen` is not 0. */
    uint64_t seen_low, seen_size;
    uint8_t *seen; /* the number of bytes of constants that it has read there */
    enum event event;
    uint64_t pc; /* of the original instruction; for an edge, where it leads */
    uint32_t word;
    struct access access;
    struct relative jump;
    uintptr_t copy; /* of an access: the instruction itself */
    uint32_t reported_in[3]; /* for each kind of offence: the last case that had it */
};

/* For one batch. */
void start_translating(const struct stub *stub, const uint8_t *entry);
void stop_translating(void);

/* What to call in place of the entry. A Java method is called as ever, since its entry then holds a breakpoint. */
const void *translated_entry(void);

/* True if a Java method can go on from `context`: in the copy after its breakpoint, in the original after a fault. */
bool translator_trap(ucontext_t *context);

/* The offset in the stub of the last jump that left it. */
int64_t last_exit(void);

/* Whether an address lies in the C library or in the dynamic loader. */
bool is_in_libc(uintptr_t pc);
bool is_in_loader(uintptr_t pc);
#endif

#endif
