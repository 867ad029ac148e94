#include "fail.h"

#include <stdio.h>
#include <unistd.h>

enum { HARNESS_FAILED = 97 };

void give_up(const char *what) {
    fprintf(stderr, "rvjdk agent: %s\n", what);
    _exit(HARNESS_FAILED);
}
