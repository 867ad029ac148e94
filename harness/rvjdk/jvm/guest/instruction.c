#include "instruction.h"

enum { NO_REGISTER = 32 };

static struct access scalar(bool is_store, uint32_t base, uint32_t width, int64_t displacement) {
    return (struct access){SCALAR, is_store, false, (uint8_t)base, NO_REGISTER, (uint8_t)width, 1, (int32_t)displacement};
}

static struct access decode_compressed_access(uint32_t w) {
    uint32_t quadrant = w & 3, funct3 = bits(w, 15, 13), base = 8 + bits(w, 9, 7);
    bool is_store = funct3 > 4, is_word = funct3 % 4 == 2;
    if (quadrant == 0 && funct3 == 4) {
        /* Zcb's bytes and halfwords. */
        bool is_half = bits(w, 10, 10);
        return scalar(bits(w, 11, 11), base, is_half ? 2 : 1, bits(w, 5, 5) << 1 | (is_half ? 0 : bits(w, 6, 6)));
    }
    if (quadrant == 1 || funct3 % 4 == 0) return (struct access){NO_ACCESS};
    if (quadrant == 0 && is_word) return scalar(is_store, base, 4, bits(w, 5, 5) << 6 | bits(w, 12, 10) << 3 | bits(w, 6, 6) << 2);
    if (quadrant == 0) return scalar(is_store, base, 8, bits(w, 6, 5) << 6 | bits(w, 12, 10) << 3);
    if (is_store && is_word) return scalar(true, SP, 4, bits(w, 8, 7) << 6 | bits(w, 12, 9) << 2);
    if (is_store) return scalar(true, SP, 8, bits(w, 9, 7) << 6 | bits(w, 12, 10) << 3);
    if (is_word) return scalar(false, SP, 4, bits(w, 3, 2) << 6 | bits(w, 12, 12) << 5 | bits(w, 6, 4) << 2);
    return scalar(false, SP, 8, bits(w, 4, 2) << 6 | bits(w, 12, 12) << 5 | bits(w, 6, 5) << 3);
}

static enum addressing vector_addressing(uint32_t word) {
    if (bits(word, 26, 26)) return INDEXED;
    if (bits(word, 27, 27)) return STRIDED;
    switch (bits(word, 24, 20)) {
    case 0x08: return WHOLE_REGISTERS;
    case 0x0b: return MASK_BITS;
    case 0x10: return FIRST_ONLY;
    default: return UNIT_STRIDE;
    }
}

struct access decode_access(uint32_t w) {
    enum { LOAD_RESERVED = 2, LOAD_ACQUIRE = 6, CBO_ZERO = 4 << 20 | 2 << 12 | MISC_MEM };
    if (is_compressed(w)) return decode_compressed_access(w);
    uint32_t opcode = bits(w, 6, 0), funct3 = bits(w, 14, 12), width = 1u << funct3 % 4;
    uint8_t base = (uint8_t)bits(w, 19, 15), second = (uint8_t)bits(w, 24, 20);
    if ((opcode == LOAD_FP || opcode == STORE_FP) && (funct3 == 0 || funct3 > 4)) {
        return (struct access){vector_addressing(w), opcode == STORE_FP, !bits(w, 25, 25), base, second, (uint8_t)width,
                               (uint8_t)(bits(w, 31, 29) + 1), 0};
    }
    if (opcode == LOAD || opcode == LOAD_FP) return scalar(false, base, width, extended(bits(w, 31, 20), 12));
    if (opcode == STORE || opcode == STORE_FP) {
        struct access store = scalar(true, base, width, extended(bits(w, 31, 25) << 5 | bits(w, 11, 7), 12));
        if (opcode == STORE) store.second = second;
        return store;
    }
    if (opcode == AMO) return scalar(bits(w, 31, 27) != LOAD_RESERVED && bits(w, 31, 27) != LOAD_ACQUIRE, base, 1u << funct3, 0);
    if ((w & ~(31u << 15)) == CBO_ZERO) return (struct access){CACHE_BLOCK, true, .base = base};
    return (struct access){NO_ACCESS};
}

bool may_set_sp(uint32_t word) {
    if (bits(word, 11, 7) != SP) return false;
    if (is_compressed(word)) return (word & 3) != 0 && bits(word, 15, 13) <= 4;
    return bits(word, 6, 0) == OP || bits(word, 6, 0) == OP_IMM || bits(word, 6, 0) == LOAD;
}
