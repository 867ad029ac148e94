/* Arrays that seem to have 2 GiB. Only their start is in the heap; their far end is a few pages beyond it. */
#ifndef RVJDK_FAR_H
#define RVJDK_FAR_H

#include <stdbool.h>
#include <stdint.h>

/* In bytes from the first element. Far.java has the same numbers. */
static const int64_t FAR_START_SIZE = 17 << 20, FAR_END_FROM = (1L << 31) - (2 << 20), FAR_END_TO = (1L << 31) + (6 << 20);

/* Returns false if something else lies there, as a large heap does. */
bool map_far_end(const uint8_t *elements);

#endif
