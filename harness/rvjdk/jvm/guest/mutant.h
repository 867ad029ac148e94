#ifndef RVJDK_MUTANT_H
#define RVJDK_MUTANT_H

#include "stubs.h"

/* For `rvjdk mutate`: bytes that take the place of one instruction. */
struct mutant {
    uint8_t *place, code[4];
    int size;
};

/* `text` is an offset in decimal, a space, and up to four bytes in hex. */
struct mutant parse_mutant(const struct stub *stub, const char *text);

/* Exchanges the mutant's bytes with the stub's, so a second call undoes the first. */
void swap_mutant(struct mutant *mutant);

#endif
