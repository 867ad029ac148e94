#include "sparse.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "arrays.h"
#include "call.h"
#include "fail.h"
#include "inlined.h"
#include "isolation.h"
#include "pages.h"
#include "stubs.h"

enum { MAX_BUFFERS = 8, CHUNK = 4 << 20, LONGEST_HEADER = 32, POISON_SIZE = 64 << 10, WORK_PER_SECOND = 100 * 1000 };
enum { SMALLEST_UNMAPPED = 2 * HOST_PAGE };
enum storage { BYTES, ARRAY, LONGS, AES_KEY, FIRST_OBJECT };
static const char OBJECT_TYPES[] = "BSCIJ", OBJECT_WIDTHS[] = {1, 2, 2, 4, 8};
/* An offset that has overflowed 32 bits and is then scaled ends up no further away than this. */
static const size_t LONG_GUARD = 17UL << 30;

struct buffer {
    uint8_t *reserved, *start;
    size_t reserved_size, size, header;
    bool is_writable;
    uint8_t *hole, *hole_before; /* for a hole that is too small to unmap: its place, and a copy */
    size_t hole_size;
};

struct outcome {
    int64_t signal, pc, buffer, where, value, nanoseconds, is_hole_written;
};

static const int64_t *cursor;
static struct buffer buffers[MAX_BUFFERS];
static int buffer_count, out;
static const struct stub *stub;
static struct sigaction earlier_handler;

static const uint8_t *next_bytes(size_t *size) {
    *size = (size_t)*cursor++;
    const uint8_t *bytes = (const uint8_t *)cursor;
    cursor += (*size + 7) / 8;
    return bytes;
}

static uint8_t *round_down(uint8_t *address, size_t alignment) {
    return (uint8_t *)((uintptr_t)address & -alignment);
}

static void protect(uint8_t *from, uint8_t *to, int protection) {
    if (from < to && mprotect(from, (size_t)(to - from), protection) != 0) give_up("cannot map a sparse buffer");
}

/* `phase` is the place in the unit of the first byte. */
static void repeat(uint8_t *to, size_t size, const uint8_t *unit, size_t unit_size, size_t phase) {
    size_t done = size < unit_size ? size : unit_size, first = unit_size - phase < done ? unit_size - phase : done;
    memcpy(to, unit + phase, first);
    memcpy(to + first, unit, done - first);
    for (; done < size; done *= 2) memcpy(to + done, to, done < size - done ? done : size - done);
}

/* All whole chunks are one file. With MAP_SHARED, stores to them take no memory either. */
static void fill(uint8_t *to, size_t size, const uint8_t *unit, size_t unit_size, int sharing) {
    if (size < 2 * CHUNK || CHUNK % unit_size != 0) return repeat(to, size, unit, unit_size, 0);
    uint8_t *first = round_down(to + CHUNK - 1, CHUNK), *end = round_down(to + size, CHUNK);
    size_t phase = (size_t)(first - to) % unit_size;
    repeat(to, (size_t)(first - to), unit, unit_size, 0);
    repeat(end, (size_t)(to + size - end), unit, unit_size, phase);
    repeat(first, CHUNK, unit, unit_size, phase);
    int file = memfd_create("sparse", 0);
    if (file < 0 || write(file, first, CHUNK) != CHUNK) give_up("cannot make a sparse buffer");
    for (uint8_t *chunk = first; chunk < end; chunk += CHUNK) {
        if (mmap(chunk, CHUNK, PROT_READ | PROT_WRITE, sharing | MAP_FIXED | MAP_NORESERVE, file, 0) == MAP_FAILED) {
            give_up("cannot map a sparse buffer");
        }
    }
}

static void lay_out(JNIEnv *env, struct buffer *buffer, int sharing) {
    int64_t storage = *cursor++, place = *cursor++;
    buffer->is_writable = *cursor++;
    buffer->size = (size_t)*cursor++;
    int64_t hole_start = *cursor++, hole_stop = *cursor++;
    size_t guard = buffer->size < CHUNK ? CHUNK : LONG_GUARD;
    buffer->reserved_size = buffer->size + 2 * guard;
    buffer->reserved = mmap(NULL, buffer->reserved_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (buffer->reserved == MAP_FAILED) give_up("cannot reserve addresses for a sparse buffer");

    uint8_t header[LONGEST_HEADER], *base = round_down(buffer->reserved + guard, HOST_PAGE);
    buffer->header = storage == BYTES ? 0 : storage == LONGS ? 16 : array_header_size(env);
    if (storage >= FIRST_OBJECT) {
        int32_t length = (int32_t)(buffer->size / (size_t)OBJECT_WIDTHS[storage - FIRST_OBJECT]);
        buffer->header = write_array_header(env, OBJECT_TYPES[storage - FIRST_OBJECT], length, header);
    }
    buffer->start = base + (storage == BYTES ? (size_t)place : buffer->header);
    protect(base, round_down(buffer->start + buffer->size + HOST_PAGE - 1, HOST_PAGE), PROT_READ | PROT_WRITE);
    if (storage >= FIRST_OBJECT) memcpy(base, header, buffer->header);
    uint8_t *at = buffer->start;
    for (int64_t runs = *cursor++; runs > 0; runs--) {
        size_t size = (size_t)*cursor++, unit_size;
        const uint8_t *unit = next_bytes(&unit_size);
        fill(at, size, unit, unit_size, sharing);
        at += size;
    }
    if (storage == AES_KEY) {
        const struct array_image *image = expanded_key(env, buffer->start, buffer->size);
        memcpy(base, image->bytes, image->size);
    }
    buffer->hole = buffer->start + hole_start;
    buffer->hole_size = (size_t)(hole_stop - hole_start);
    if (buffer->hole_size >= SMALLEST_UNMAPPED) {
        protect(round_down(buffer->hole + HOST_PAGE - 1, HOST_PAGE), round_down(buffer->start + hole_stop, HOST_PAGE), PROT_NONE);
        buffer->hole_size = 0;
    }
    if ((buffer->hole_before = malloc(buffer->hole_size + 1)) == NULL) give_up("out of memory");
    memcpy(buffer->hole_before, buffer->hole, buffer->hole_size);
}

static void write_all(const void *data, size_t size) {
    for (ssize_t written; size > 0; data = (const uint8_t *)data + written, size -= (size_t)written) {
        if ((written = write(out, data, size)) <= 0) give_up("cannot write the results (is the disk full?)");
    }
}

static struct outcome fault_at(int signal, uintptr_t pc, uintptr_t address) {
    struct outcome outcome = {.signal = signal, .pc = (int64_t)(pc - (uintptr_t)stub->code), .buffer = -1, .where = (int64_t)address};
    for (int i = 0; i < buffer_count; i++) {
        if (address - (uintptr_t)buffers[i].reserved < buffers[i].reserved_size) {
            outcome.buffer = i;
            outcome.where -= (int64_t)buffers[i].start;
        }
    }
    return outcome;
}

/* A call through the JVM cannot be given up, but its process can. */
static void on_fault_in_java(int signal, siginfo_t *info, void *context) {
    struct outcome outcome = fault_at(signal, ((ucontext_t *)context)->uc_mcontext.__gregs[REG_PC], (uintptr_t)info->si_addr);
    if (outcome.buffer < 0) return earlier_handler.sa_sigaction(signal, info, context);
    write_all(&outcome, sizeof outcome);
    _exit(0);
}

static int64_t cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * 1000 * 1000 + now.tv_nsec;
}

static void make_call(JNIEnv *env, size_t entry, size_t seconds, bool is_exact) {
    static uint8_t poison[POISON_SIZE] __attribute__((aligned(16)));
    for (size_t i = 0; i < sizeof poison; i++) poison[i] = (uint8_t)(i * 0x9e3779b1u >> 24);
    struct convention convention = {.result = (int)*cursor++};
    uint64_t arguments[8];
    int count = (int)*cursor++;
    for (int i = 0; i < count; i++, cursor += 3) {
        convention.arguments[i] = (int)cursor[0];
        arguments[i] = (uint64_t)cursor[2];
        if (cursor[1] >= 0) arguments[i] += (uintptr_t)buffers[cursor[1]].start - (is_java(stub) ? buffers[cursor[1]].header : 0);
    }
    prepare_calls();
    const struct sigaction action = {.sa_sigaction = on_fault_in_java, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (is_java(stub)) sigaction(SIGSEGV, &action, &earlier_handler);
    int64_t started = cpu_nanoseconds();
    struct call_result result = is_java(stub)
        ? call_inlined(env, stub, arguments, poison, seconds * WORK_PER_SECOND, NULL, 0)
        : guarded_call(stub->code + entry, &convention, arguments, count, poison, seconds * WORK_PER_SECOND);
    struct outcome outcome = fault_at(result.signal, result.pc, result.address);
    outcome.value = (int64_t)result.value;
    outcome.nanoseconds = cpu_nanoseconds() - started;
    for (int i = 0; i < buffer_count; i++) {
        outcome.is_hole_written |= memcmp(buffers[i].hole_before, buffers[i].hole, buffers[i].hole_size) != 0;
    }
    write_all(&outcome, sizeof outcome);
    for (int i = 0; i < buffer_count && is_exact && result.signal == 0; i++) {
        if (buffers[i].is_writable) write_all(buffers[i].start, buffers[i].size);
    }
}

/* Each call has a process of its own, which may end in the middle of it. */
static void run_call(JNIEnv *env) {
    size_t size;
    if ((stub = find_stub((const char *)next_bytes(&size))) == NULL) give_up("a stub that the JVM had at first is now missing");
    size_t entry = (size_t)*cursor++, seconds = (size_t)*cursor++;
    bool is_exact = *cursor++;
    buffer_count = (int)*cursor++;
    for (int i = 0; i < buffer_count; i++) lay_out(env, &buffers[i], is_exact ? MAP_PRIVATE : MAP_SHARED);
    /* A debugger stays with this one. */
    if (getenv("RVJDK_NO_WATCHDOG") != NULL) return make_call(env, entry, seconds, is_exact);
    pid_t child = fork();
    if (child < 0) give_up("cannot start a process for a long call");
    if (child == 0) {
        /* The watchdog counts CPU time, and would not see a wait for one of the JVM's other threads. */
        alarm(30 * (unsigned)seconds);
        make_call(env, entry, seconds, is_exact);
        _exit(0);
    }
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {}
    for (int i = 0; i < buffer_count; i++) munmap(buffers[i].reserved, buffers[i].reserved_size);
}

void run_sparse_calls(JNIEnv *env, const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0) give_up("cannot open the long calls");
    const int64_t *call = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (call == MAP_FAILED) give_up("cannot map the long calls");
    for (int number = 0; *call != 0; number++, call += *call) {
        char *name;
        if (asprintf(&name, "%s.%d", path, number) < 0) give_up("out of memory");
        if ((out = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666)) < 0) give_up("cannot write the results");
        cursor = call + 1;
        run_call(env);
        close(out);
    }
}
