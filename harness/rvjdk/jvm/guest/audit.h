#ifndef RVJDK_AUDIT_H
#define RVJDK_AUDIT_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "stubs.h"

enum addressing { SCALAR, UNIT_STRIDE, STRIDED, INDEXED, WHOLE_REGISTER };

/* A load or store of the stub, as the host decoded it (isa.py). */
struct site {
    int32_t offset, length, addressing;
    int32_t width;        /* in bytes: of the access, or of an index */
    int32_t base, second; /* the address register, and that of the stride or the indices */
    int32_t displacement, masked;
};

struct site_record {
    uint64_t accesses;
    uint64_t misaligned_address; /* the first one since the record was cleared */
};

/* Replaces each site with a breakpoint. Returns one record for each. */
struct site_record *start_audit(const struct stub *stub, const struct site *sites, uint32_t count);
void stop_audit(void);

/* True if this SIGILL was a breakpoint of the audit, in which case the stub goes on. */
bool audit_trap(ucontext_t *context);

#endif
