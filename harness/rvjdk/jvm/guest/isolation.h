/* The same runner serves the JVM's agent and the isolated program, which has one stub's closure and no JVM. */
#ifndef RVJDK_ISOLATION_H
#define RVJDK_ISOLATION_H

#include <stdbool.h>
#include <stdint.h>

#include "stubs.h"

/* The compiler drops the code that this turns off, so neither program needs the other's functions. */
#ifndef IS_ISOLATED
#define IS_ISOLATED false
#endif

static inline bool is_java(const struct stub *stub) { return !IS_ISOLATED && stub->caller != NULL; }

/* Each byte of a mapped page that belongs to no piece of the closure. No instruction begins with two of them. */
enum { FILLER = 0x9f };

/* Ends the isolated program, and the host tests the stub in a JVM. `deed` follows "it". */
_Noreturn void escape(const char *deed, uint64_t address);

/* Whether each of these bytes lies in a piece. */
bool is_in_closure(uint64_t start, uint64_t end);

#endif
