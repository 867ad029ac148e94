/* The CPU carries out each instruction but a jump, from a copy, so this needs no help from the emulator. The stub's
   integer registers live in `stepped_x`. Its other registers stay in the CPU, since this file uses none of them. */
#include "stepper.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fail.h"
#include "instruction.h"
#include "stubs.h"
#include "vectors.h"

enum { MOST_WORDS = 8 << 20, COPIES = 1 << 17, COPY_SIZE = 96, MAX_VLENB = 8192 / 8, MOST_ADDRESSES = 8 };
enum { HOST_X = 32 };

/* A copy gets the address of `stepped_x` in six registers, since its instruction may name five. */
typedef void copy_function(uint64_t *, uint64_t *, uint64_t *, uint64_t *, uint64_t *, uint64_t *);

/* In trampoline.S. It fills `stepped_x`, calls `step_until_return` on a stack of its own, and loads them again. */
void enter_stepper(void);

__attribute__((visibility("hidden"))) uint64_t stepped_x[2 * HOST_X];
static uint64_t *const x = stepped_x;
static uint64_t stepped_entry, addresses[MOST_ADDRESSES];
static size_t address_count;
static bool has_vector;
static struct steps current, earlier;
static uint8_t vectors[32 * MAX_VLENB] __attribute__((aligned(8)));

static uint32_t load(uint32_t reg, uint32_t base, uint32_t slot) {
    return 8 * slot << 20 | base << 15 | 3 << 12 | reg << 7 | LOAD;
}

static uint32_t store(uint32_t reg, uint32_t base, uint32_t slot) {
    return 8 * slot >> 5 << 25 | reg << 20 | base << 15 | 3 << 12 | (8 * slot & 31) << 7 | STORE;
}

/* Every field that could name an integer register is taken to do so. */
static uint32_t named_registers(uint32_t word) {
    uint32_t named = 1u << bits(word, 11, 7);
    if (!is_compressed(word)) return (named | 1u << bits(word, 19, 15) | 1u << bits(word, 24, 20)) & ~1u;
    return (named | 1u << bits(word, 6, 2) | 1u << (8 + bits(word, 4, 2)) | 1u << (8 + bits(word, 9, 7)) | 1u << SP) & ~1u;
}

static void write_copy(uint32_t *code, uint32_t word) {
    uint32_t named = named_registers(word), base = A0, *at = code;
    while (named >> base & 1) base++;
    for (uint32_t n = 1; n < 32; n++) {
        if (named >> n & 1) *at++ = store(n, base, HOST_X + n), *at++ = load(n, base, n);
    }
    *at++ = is_compressed(word) ? word | 1 << 16 /* c.nop */ : word;
    for (uint32_t n = 1; n < 32; n++) {
        if (named >> n & 1) *at++ = store(n, base, n), *at++ = load(n, base, HOST_X + n);
    }
    *at++ = RA << 15 | JALR;
    __builtin___clear_cache((char *)code, (char *)at);
}

static copy_function *copy_of(uint32_t word) {
    static struct {
        uint32_t word;
        uint32_t *code;
    } known[2 * COPIES];
    static uint8_t *copies;
    static size_t count;
    size_t place = word * 0x9e3779b1u >> 14;
    while (known[place].code != NULL && known[place].word != word) place = (place + 1) % (2 * COPIES);
    if (known[place].code == NULL) {
        /* Linux discards the vector registers at a system call. */
        struct vector_state state;
        if (has_vector) read_vector_state(&state, vectors);
        if (copies == NULL) {
            copies = mmap(NULL, COPIES * COPY_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        }
        if (copies == MAP_FAILED || count == COPIES) give_up("no memory for the stepper");
        known[place].word = word;
        known[place].code = (uint32_t *)(copies + COPY_SIZE * count++);
        write_copy(known[place].code, word);
        if (has_vector) write_vector_state(&state, vectors);
    }
    return (copy_function *)(uintptr_t)known[place].code;
}

static void put(uint64_t value) {
    if (current.count == MOST_WORDS) give_up("a call takes too many instructions to be followed");
    current.words[current.count++] = value;
}

static bool is_active(uint32_t word, uint64_t i) { return bits(word, 25, 25) || vectors[i / 8] >> i % 8 & 1; }

static uint64_t element(uint64_t start, uint32_t width) {
    uint64_t value = 0;
    for (uint32_t byte = 0; byte < width; byte++) value |= (uint64_t)vectors[(start + byte) % sizeof vectors] << 8 * byte;
    return value;
}

static void put_vector_addresses(uint32_t word) {
    enum { UNIT_STRIDE = 0, STRIDED = 2 };
    uint32_t addressing = bits(word, 27, 26), second = bits(word, 24, 20), width = 1u << bits(word, 13, 12);
    uint64_t base = x[bits(word, 19, 15)];
    bool is_masked = !bits(word, 25, 25), is_indexed = addressing & 1;
    if (addressing == UNIT_STRIDE && !is_masked) return put(base);
    struct vector_state state;
    read_vector_state(&state, is_masked || is_indexed ? vectors : NULL);
    uint64_t stride = addressing == STRIDED ? x[second] : width * (bits(word, 31, 29) + 1);
    for (uint64_t i = 0; i < state.vl; i++) {
        uint64_t offset = is_indexed ? element(second * state.vlenb + i * width, width) : i * stride;
        put(is_active(word, i) ? base + offset : 0);
    }
}

static void put_indices(uint32_t word) {
    enum { VV = 0, VX = 4, GATHER = 0x0c, GATHER_16_OR_SLIDE_UP = 0x0e, SLIDE_DOWN = 0x0f };
    uint32_t operation = bits(word, 31, 26), source = bits(word, 19, 15);
    if (operation != GATHER && operation != GATHER_16_OR_SLIDE_UP && operation != SLIDE_DOWN) return;
    if (bits(word, 14, 12) == VX) put(x[source]);
    if (bits(word, 14, 12) != VV) return;
    struct vector_state state;
    read_vector_state(&state, vectors);
    uint32_t width = operation == GATHER ? 1u << (state.vtype >> 3 & 3) : 2;
    for (uint64_t i = 0; i < state.vl; i++) put(is_active(word, i) ? element(source * state.vlenb + i * width, width) : 0);
}

static void put_addresses(uint32_t word) {
    uint32_t opcode = bits(word, 6, 0), width = bits(word, 14, 12);
    if (is_compressed(word)) {
        uint32_t quadrant = word & 3, funct3 = bits(word, 15, 13);
        if (quadrant == 0 && funct3 != 0) put(x[8 + bits(word, 9, 7)]);
        if (quadrant == 2 && funct3 % 4 != 0) put(x[SP]);
    } else if ((opcode == LOAD_FP || opcode == STORE_FP) && (width == 0 || width > 4)) {
        put_vector_addresses(word);
    } else if (opcode == LOAD || opcode == STORE || opcode == LOAD_FP || opcode == STORE_FP || opcode == AMO ||
               opcode == MISC_MEM) {
        put(x[bits(word, 19, 15)]);
    }
}

static bool sets_vl(uint32_t word) { return (word & 0x707f) == (0x7000 | OP_V) || (word & 0x0df0007f) == (16 << 20 | LOAD_FP); }

static bool is_taken(const struct relative *branch) {
    uint64_t a = x[branch->rs1], b = x[branch->rs2];
    uint32_t test = branch->condition >> 1;
    return (test == 0 ? a == b : test == 2 ? (int64_t)a < (int64_t)b : a < b) != (branch->condition & 1);
}

/* Returns the next address. */
static uint64_t carry_out(const struct relative *relative, uint64_t pc, uint64_t next) {
    uint64_t target = ((relative->opcode == JALR ? x[relative->rs1] : pc) + (uint64_t)relative->offset) & ~1ul;
    if (relative->opcode == BRANCH) return is_taken(relative) ? target : next;
    if (relative->rd != 0) x[relative->rd] = relative->opcode == AUIPC ? target : next;
    return relative->opcode == AUIPC ? next : target;
}

static uint64_t step(uint64_t pc) {
    uint32_t word = encoding_at(pc);
    put(pc);
    put(word);
    size_t values = current.count;
    struct relative relative = decode_relative(word);
    if (relative.opcode != 0) return carry_out(&relative, pc, pc + length_of(word));
    put_addresses(word);
    if (bits(word, 6, 0) == OP_V) put_indices(word);
    copy_of(word)(x, x, x, x, x, x);
    if (sets_vl(word)) {
        struct vector_state state;
        read_vector_state(&state, NULL);
        put(state.vl);
        put(state.vtype);
    }
    current.words[values - 1] |= (current.count - values) << 32;
    return pc + length_of(word);
}

__attribute__((visibility("hidden"))) void step_until_return(void) {
    put(0);
    put(address_count << 32);
    for (size_t i = 0; i < address_count; i++) put(addresses[i]);
    for (uint64_t pc = stepped_entry, caller = x[RA]; pc != caller;) pc = step(pc);
}

void start_steps(const uint64_t *given, size_t count) {
    struct steps last = current;
    current = (struct steps){earlier.words != NULL ? earlier.words : malloc(MOST_WORDS * sizeof *current.words), 0};
    earlier = last;
    if (current.words == NULL) give_up("no memory for the stepper");
    memcpy(addresses, given, count * sizeof *given);
    address_count = count;
    has_vector = can_use_vectors();
}

const void *stepped(const void *entry) {
    stepped_entry = (uintptr_t)entry;
    return (const void *)(uintptr_t)enter_stepper;
}

struct steps new_steps(void) {
    bool is_same = current.count == earlier.count && memcmp(current.words, earlier.words, 8 * current.count) == 0;
    return (struct steps){current.words, is_same ? 0 : current.count};
}
