#ifndef RVJDK_BLOBS_H
#define RVJDK_BLOBS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void note_blob(const void *address, size_t size);

/* For jvm/evidence.py: each blob's address and size as 64-bit words, and then its bytes. */
void write_blobs(const char *path);

/* Makes the emulator log the code of the written blobs again when it next runs. */
void touch_blobs(void);

bool is_in_written_blob(uintptr_t address);

#endif
