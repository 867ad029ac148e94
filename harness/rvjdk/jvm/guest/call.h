/* One guarded call of a stub. The offsets are shared with trampoline.S. */
#ifndef RVJDK_CALL_H
#define RVJDK_CALL_H

#define REGISTERS_F 256
#define REGISTERS_FRM 512
#define REGISTERS_SIZE 520
#define FRAME_HOST 0
#define FRAME_BEFORE REGISTERS_SIZE
#define FRAME_AFTER (2 * REGISTERS_SIZE)
#define FRAME_VECTOR_POISON (3 * REGISTERS_SIZE)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "vectors.h"

struct registers {
    uint64_t x[32], f[32], frm;
};

struct call_frame {
    struct registers host, before, after;
    const uint8_t *vector_poison; /* NULL on a CPU without V */
};
_Static_assert(offsetof(struct call_frame, vector_poison) == FRAME_VECTOR_POISON, "trampoline.S relies on this");

enum { STACK_BIT = 0, FRM_BIT = 1 }; /* in place of x0 and ra among the clobbered registers */
enum { HANG = 255 };

/* Registers are numbered x0 to x31, then f0 to f31. `preserved` has a bit for each that must survive a call. */
struct convention {
    uint64_t preserved;
    int result, arguments[8];
};

struct call_result {
    uint64_t value;
    uint64_t clobbered; /* a bit for each of x0..x31, then f0..f31 */
    int signal;         /* 0, a signal's number, or HANG */
    uintptr_t pc, address;
    uint32_t instruction;        /* for SIGILL */
    struct vector_state vectors; /* likewise; all zero on a CPU without V */
};

struct misaligned_access {
    uintptr_t pc, address;
};

void prepare_calls(void);

/* The strict QEMU now signals each misaligned instruction of this thread once, and the call goes on after it. */
void start_noting_misaligned(void);
/* Returns how many there were. */
size_t stop_noting_misaligned(const struct misaligned_access **accesses);

/* Calls `entry` with poisoned registers, from at least 8 KiB of `poison`, and survives whatever it does. */
struct call_result guarded_call(const void *entry, const struct convention *convention, const uint64_t *arguments,
                                int argument_count, const uint8_t *poison, size_t bytes_of_work);

/* A call through the JVM cannot be given up. So a guard page within these limits opens when it is touched, until the
   call's end, and that is the call's fault. The JVM deals with any other signal, and a hang ends the process. */
void set_guarded_range(const uint8_t *start, size_t size);
void begin_java_call(const uint8_t *poison, size_t bytes_of_work);
struct call_result end_java_call(void);
#endif

#endif
