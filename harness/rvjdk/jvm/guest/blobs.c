/* The blobs that hold HotSpot's stubs. A stub may call code there that has no name of its own. */
#include "blobs.h"

#include <stdint.h>
#include <stdio.h>

#include "fail.h"

enum { MAX_BLOBS = 256 };

static struct blob {
    uint64_t address, size;
} blobs[MAX_BLOBS];
static size_t blob_count;
static size_t written_count;

void note_blob(const void *address, size_t size) {
    if (blob_count == MAX_BLOBS) give_up("too many blobs");
    blobs[blob_count++] = (struct blob){(uintptr_t)address, size};
}

void write_blobs(const char *path) {
    FILE *out = fopen(path, "w");
    if (out == NULL) give_up("cannot write blobs.bin");
    for (; written_count < blob_count; written_count++) {
        const struct blob *blob = &blobs[written_count];
        fwrite(blob, sizeof *blob, 1, out);
        fwrite((const void *)blob->address, 1, blob->size, out);
    }
    if (ferror(out) || fclose(out) != 0) give_up("cannot write blobs.bin (is the disk full?)");
}

bool is_in_written_blob(uintptr_t address) {
    for (const struct blob *blob = blobs; blob < blobs + written_count; blob++) {
        if (address - blob->address < blob->size) return true;
    }
    return false;
}

void touch_blobs(void) {
    for (const struct blob *blob = blobs; blob < blobs + written_count; blob++) {
        /* Atomically, since another thread may be writing a counter or code there. */
        for (uint64_t at = blob->address & ~7ul; at < blob->address + blob->size; at += 8) {
            __asm__ volatile("amoor.d zero, zero, (%0)" : : "r"(at) : "memory");
        }
    }
}
