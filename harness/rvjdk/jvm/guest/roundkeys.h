#ifndef RVJDK_ROUNDKEYS_H
#define RVJDK_ROUNDKEYS_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_KEY_WORDS = 60 };

/* FIPS 197's expansion of an AES key of 16, 24 or 32 bytes. Returns the number of words. */
size_t expand_key(const uint8_t *key, size_t length, uint32_t words[MOST_KEY_WORDS]);

#endif
