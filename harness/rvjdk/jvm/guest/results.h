/* The file of a batch's records. */
#ifndef RVJDK_RESULTS_H
#define RVJDK_RESULTS_H

#include <sys/uio.h>

/* The parts have `size` bytes in all. */
void write_parts(int out, const struct iovec *parts, int count, size_t size);
void close_results(int out);

#endif
