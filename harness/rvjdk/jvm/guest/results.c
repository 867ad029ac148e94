#include "results.h"

#include <string.h>
#include <unistd.h>

#include "fail.h"
#include "isolation.h"

/* An emulator takes longer to copy more than this than to make a system call. */
enum { SHORT_RECORD = 512 };

static uint8_t held[64 << 10];
static size_t held_size;

static void write_now(int out, const struct iovec *parts, int count, size_t size) {
    if (writev(out, parts, count) != (ssize_t)size) give_up("cannot write the results (is the disk full?)");
}

static void flush(int out) {
    if (held_size > 0) write_now(out, &(struct iovec){held, held_size}, 1, held_size);
    held_size = 0;
}

/* A JVM holds nothing back: if it dies, the number of its records shows in which case. */
void write_parts(int out, const struct iovec *parts, int count, size_t size) {
    bool is_held = IS_ISOLATED && size <= SHORT_RECORD;
    if (!is_held || held_size + size > sizeof held) flush(out);
    if (!is_held) return write_now(out, parts, count, size);
    for (const struct iovec *part = parts; part < parts + count; held_size += part++->iov_len) {
        if (part->iov_len > 0) memcpy(held + held_size, part->iov_base, part->iov_len);
    }
}

void close_results(int out) {
    flush(out);
    close(out);
}
