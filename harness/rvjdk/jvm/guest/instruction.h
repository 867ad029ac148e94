/* The little that the guest must know of an instruction: where it jumps, and what memory it touches. */
#ifndef RVJDK_INSTRUCTION_H
#define RVJDK_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum { LOAD = 0x03, LOAD_FP = 0x07, MISC_MEM = 0x0f, OP_IMM = 0x13, AUIPC = 0x17, STORE = 0x23, STORE_FP = 0x27 };
enum { AMO = 0x2f, LUI = 0x37, OP = 0x33, OP_V = 0x57, BRANCH = 0x63, JALR = 0x67, JAL = 0x6f };
enum { RA = 1, SP = 2, A0 = 10 };

static inline uint32_t bits(uint32_t word, int high, int low) { return word >> low & ((2u << (high - low)) - 1); }
static inline int64_t extended(uint32_t value, int width) { return (int64_t)((uint64_t)value << (64 - width)) >> (64 - width); }
static inline bool is_compressed(uint32_t word) { return (word & 3) != 3; }
static inline uint32_t length_of(uint32_t word) { return is_compressed(word) ? 2 : 4; }

/* An instruction whose meaning depends on its own address. A compressed one is described as its long form. */
struct relative {
    uint32_t opcode; /* BRANCH, JAL, JALR or AUIPC; 0 for any other instruction */
    uint32_t rd, rs1, rs2, condition;
    int64_t offset;
};

static inline struct relative decode_compressed_jump(uint32_t w) {
    uint32_t quadrant = w & 3, funct3 = bits(w, 15, 13);
    if (quadrant == 1 && funct3 == 5) {
        uint32_t high = bits(w, 12, 12) << 11 | bits(w, 8, 8) << 10 | bits(w, 10, 9) << 8 | bits(w, 6, 6) << 7;
        uint32_t low = bits(w, 7, 7) << 6 | bits(w, 2, 2) << 5 | bits(w, 11, 11) << 4 | bits(w, 5, 3) << 1;
        return (struct relative){JAL, .offset = extended(high | low, 12)};
    }
    if (quadrant == 1 && funct3 >= 6) {
        uint32_t high = bits(w, 12, 12) << 8 | bits(w, 6, 5) << 6 | bits(w, 2, 2) << 5;
        int64_t offset = extended(high | bits(w, 11, 10) << 3 | bits(w, 4, 3) << 1, 9);
        return (struct relative){BRANCH, .rs1 = 8 + bits(w, 9, 7), .condition = funct3 - 6, .offset = offset};
    }
    if (quadrant != 2 || funct3 != 4 || bits(w, 6, 2) != 0 || bits(w, 11, 7) == 0) return (struct relative){0};
    return (struct relative){JALR, .rd = bits(w, 12, 12) ? RA : 0, .rs1 = bits(w, 11, 7)};
}

/* Inline, since the stepper asks at every step. */
static inline struct relative decode_relative(uint32_t w) {
    if (is_compressed(w)) return decode_compressed_jump(w);
    uint32_t rd = bits(w, 11, 7), rs1 = bits(w, 19, 15), sign = bits(w, 31, 31);
    switch (bits(w, 6, 0)) {
    case BRANCH:
        return (struct relative){BRANCH, 0, rs1, bits(w, 24, 20), bits(w, 14, 12),
                                 extended(sign << 12 | bits(w, 7, 7) << 11 | bits(w, 30, 25) << 5 | bits(w, 11, 8) << 1, 13)};
    case JAL:
        return (struct relative){
            JAL, rd, .offset = extended(sign << 20 | bits(w, 19, 12) << 12 | bits(w, 20, 20) << 11 | bits(w, 30, 21) << 1, 21)};
    case JALR:
        return (struct relative){JALR, rd, rs1, .offset = extended(bits(w, 31, 20), 12)};
    case AUIPC:
        return (struct relative){AUIPC, rd, .offset = extended(w & 0xfffff000, 32)};
    default:
        return (struct relative){0};
    }
}

enum addressing { NO_ACCESS, SCALAR, CACHE_BLOCK, WHOLE_REGISTERS, MASK_BITS, FIRST_ONLY, UNIT_STRIDE, STRIDED, INDEXED };

struct access {
    enum addressing addressing;
    bool is_store, is_masked;
    uint8_t base;
    uint8_t second; /* the register that is stored, or that has the stride or the indices */
    uint8_t width;  /* in bytes: of an element, or of an index */
    uint8_t fields; /* of a segment, or the number of whole registers */
    int32_t displacement;
};

struct access decode_access(uint32_t word);

/* True of every instruction that does, and of a few that only have a 2 in that field. */
bool may_set_sp(uint32_t word);

#endif
