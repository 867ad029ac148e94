/* The isolated program: maps one stub's closure where the JVM had it, and makes the calls that the agent would.
   It takes the place of agent.c, stubs.c, trace.c and arrays.c. jvm/isolated.py describes its file. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../arrays.h"
#include "../fail.h"
#include "../isolation.h"
#include "../pages.h"
#include "../roundkeys.h"
#include "../runner.h"
#include "../sparse.h"
#include "../trace.h"

enum { ESCAPED = 96, MARGIN = 1 << 20, ANY_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC };

struct piece {
    uint64_t address, size, is_code;
};

static const struct closure {
    uint64_t header_size, marker, piece_count;
    struct piece pieces[];
} *closure;
static struct stub stub;

#define EACH_PIECE(piece) (const struct piece *piece = closure->pieces; piece < closure->pieces + closure->piece_count; piece++)

void escape(const char *deed, uint64_t address) {
    dprintf(STDERR_FILENO, "it %s %#lx\n", deed, address);
    _exit(ESCAPED);
}

bool is_in_closure(uint64_t start, uint64_t end) {
    for EACH_PIECE(piece) {
        uint64_t stop = piece->address + piece->size;
        if (piece->address <= start && start < stop) return end <= stop || is_in_closure(stop, end);
    }
    return false;
}

const struct stub *find_stub(const char *) { return &stub; }

struct stub *stub_at(uintptr_t address) { return address - (uintptr_t)stub.code < stub.size ? &stub : NULL; }

void open_trace_window(unsigned number) {
    for EACH_PIECE(piece) {
        if (piece->is_code) forget_translations((uint8_t *)piece->address, piece->size);
    }
    run_marker((uint32_t *)closure->marker, number);
}

size_t array_header_size(JNIEnv *) { return closure->header_size; }

size_t write_array_header(JNIEnv *, char, int32_t, uint8_t *) {
    escape("takes a Java object, and only a JVM has the class for the stub at", (uintptr_t)stub.code);
}

const struct array_image *expanded_key(JNIEnv *, const uint8_t *key, size_t length) {
    static struct array_image image __attribute__((aligned(8)));
    if (length != 16 && length != 24 && length != 32) give_up("an AES key has the wrong length");
    uint32_t *words = (uint32_t *)(image.bytes + closure->header_size);
    memset(image.bytes, FILLER, closure->header_size);
    words[-1] = (uint32_t)expand_key(key, length, words);
    image.size = closure->header_size + 4 * words[-1];
    return &image;
}

static uint64_t page_of(uint64_t address) { return address & -(uint64_t)HOST_PAGE; }

static size_t size_of_pages(const struct piece *piece) {
    return page_of(piece->address + piece->size - 1) + HOST_PAGE - page_of(piece->address);
}

static void protect(const struct piece *piece, int protection) {
    if (mprotect((void *)page_of(piece->address), size_of_pages(piece), protection) != 0) give_up("cannot map a piece");
}

/* So that none of this program's own memory comes to lie between the pieces, or next to one. */
static void reserve_addresses(void) {
    uint64_t low = closure->marker, high = low;
    for EACH_PIECE(piece) {
        if (piece->address < low) low = piece->address;
        if (piece->address + piece->size > high) high = piece->address + piece->size;
    }
    void *wanted = (void *)(page_of(low) - MARGIN);
    int kind = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap(wanted, high - page_of(low) + 2 * MARGIN, PROT_NONE, kind, -1, 0) != wanted) give_up("the closure's addresses are taken");
}

/* The strict QEMU checks only code in a writable page. A store to any other piece faults. */
static void map_closure(void) {
    reserve_addresses();
    protect(&(struct piece){.address = closure->marker, .size = PAGE}, ANY_ACCESS);
    for EACH_PIECE(piece) {
        protect(piece, ANY_ACCESS);
        memset((void *)page_of(piece->address), FILLER, size_of_pages(piece));
    }
    const uint8_t *content = (const uint8_t *)(closure->pieces + closure->piece_count);
    for EACH_PIECE(piece) {
        memcpy((void *)piece->address, content, piece->size);
        content += piece->size;
    }
    for EACH_PIECE(piece) {
        if (!piece->is_code) protect(piece, PROT_READ);
    }
    stub = (struct stub){.code = (uint8_t *)closure->pieces[0].address, .size = closure->pieces[0].size};
}

int main(void) {
    static uint64_t content[1 << 20];
    int file = open("closure.bin", O_RDONLY);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0 || read(file, content, sizeof content) != status.st_size) give_up("cannot read closure.bin");
    closure = (const struct closure *)content;
    map_closure();
    if (access("sparse", R_OK) == 0) {
        run_sparse_calls(NULL, "sparse");
    } else {
        reserve_low_memory();
        run_batches(NULL, "batches.txt");
    }
    _exit(0);
}
