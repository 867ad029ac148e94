#include "roundkeys.h"

static uint8_t doubled(uint8_t value) { return (uint8_t)(value << 1 ^ (value >> 7) * 0x1b); }

static uint8_t affine(uint8_t value) {
    unsigned spread = value ^ value << 1 ^ value << 2 ^ value << 3 ^ value << 4;
    return (uint8_t)(spread ^ spread >> 8 ^ 0x63);
}

static uint32_t substituted(uint32_t word) {
    static uint8_t box[256];
    if (box[0] == 0) {
        /* 3 generates the field, so the inverse of its nth power is its (255 - n)th. */
        uint8_t powers[256] = {1};
        for (int n = 1; n < 256; n++) powers[n] = powers[n - 1] ^ doubled(powers[n - 1]);
        for (int n = 0; n < 255; n++) box[powers[n]] = affine(powers[255 - n]);
        box[0] = affine(0);
    }
    return (uint32_t)box[word >> 24] << 24 | box[word >> 16 & 255] << 16 | box[word >> 8 & 255] << 8 | box[word & 255];
}

size_t expand_key(const uint8_t *key, size_t length, uint32_t words[MOST_KEY_WORDS]) {
    size_t given = length / 4, count = 4 * (given + 7);
    for (size_t i = 0; i < given; i++, key += 4) words[i] = (uint32_t)key[0] << 24 | key[1] << 16 | key[2] << 8 | key[3];
    uint8_t round_constant = 1;
    for (size_t i = given; i < count; i++) {
        uint32_t last = words[i - 1];
        if (i % given == 0) {
            last = substituted(last << 8 | last >> 24) ^ (uint32_t)round_constant << 24;
            round_constant = doubled(round_constant);
        } else if (given == 8 && i % given == 4) {
            last = substituted(last);
        }
        words[i] = words[i - given] ^ last;
    }
    return count;
}
