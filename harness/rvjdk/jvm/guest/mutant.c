#include "mutant.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"

void swap_mutant(struct mutant *mutant) {
    for (int i = 0; i < mutant->size; i++) {
        uint8_t other = mutant->place[i];
        mutant->place[i] = mutant->code[i];
        mutant->code[i] = other;
    }
    __builtin___clear_cache((char *)mutant->place, (char *)mutant->place + mutant->size);
}

struct mutant parse_mutant(const struct stub *stub, const char *text) {
    char *hex;
    size_t offset = strtoul(text, &hex, 10);
    struct mutant mutant = {.size = (int)strcspn(hex + 1, " ") / 2};
    if (stub == NULL || mutant.size > 4 || offset + (size_t)mutant.size > stub->size) give_up("a mutant does not fit");
    for (int i = 0; i < mutant.size; i++) sscanf(hex + 1 + 2 * i, "%2hhx", &mutant.code[i]);
    mutant.place = stub->code + offset;
    return mutant;
}
