/* Runs the host's cases against a stub. It knows no algorithm: it lays out buffers between guard pages, makes the
   calls, and reports what happened. stubs/wire.py describes the files. */
#include "runner.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arrays.h"
#include "audit.h"
#include "call.h"
#include "callsite.h"
#include "fail.h"
#include "inlined.h"
#include "isolation.h"
#include "mutant.h"
#include "pages.h"
#include "results.h"
#include "stepper.h"
#include "trace.h"
#include "traps.h"

enum { MAX_BUFFERS = 8, MAX_CALLS = 64, ARENA_SIZE = 6 << 20, GUARD_SIZE = 1 << 20, CANARY_SIZE = 64, MAX_HANGS = 3 };
enum { POOL_SLACK = 1 << 16, ARENA_STRIDE = ARENA_SIZE + 2 * GUARD_SIZE };
_Static_assert(ARENA_SIZE % HOST_PAGE == 0 && GUARD_SIZE % HOST_PAGE == 0, "guard pages must work on every host");
enum buffer_kind { BYTES, ARRAY, LONGS, AES_KEY, FIRST_OBJECT, LONG_OBJECT = FIRST_OBJECT + 4 };
enum { HEAP_BUFFERS = 2, LONGEST_HEADER = 32 };
static const char OBJECT_TYPES[] = "BSCIJ", OBJECT_WIDTHS[] = {1, 2, 2, 4, 8};
enum { AT_END = -1, AT_START = -2, INLINE = -1, NUMBER = -1, LAST_INT = -2, LAST_LONG = -3, NO_BUFFER = -1 };
enum incident_kind { FAULT, CLOBBERED, DAMAGED, MISALIGNED, STRAY, TORN, AT_CALL_SITE };
enum mode { CHECKED, RECORDED, STEPPED, AUDITED };

struct buffer {
    uint8_t *start; /* with the header, for a key or an object */
    size_t size, header, padding;
    bool is_writable, is_whole_array, is_object;
    const uint8_t *original; /* in `joined`, unless it is one piece of the pool or the batch */
    uint8_t *joined;
};

/* `buffer` is -1 for an address that belongs to no argument; `where` is then the address itself. */
struct incident {
    int32_t kind, buffer;
    int64_t code, pc, where, instruction;
    struct vector_state vectors;
    struct {
        int32_t is_store, place, width, unit;
        int64_t exit;
    } access; /* for what the audit finds */
};

/* A part of a buffer that one call may touch. */
struct range {
    int32_t buffer, start, end, is_for_stores, unit;
};

static uint8_t *high_arenas, *low_arenas, *heap_arenas, *arenas[MAX_BUFFERS];
static struct buffer buffers[MAX_BUFFERS];
static int buffer_count;
static const uint8_t *pool;
static size_t header_size, entry;
/* From this case on, whole arrays lie as they would with the other kind of object header. */
static int first_moved_case;
static bool moves_arrays;
static enum mode mode;
static struct convention convention;
static struct audited_cpu cpu;
static const int32_t *cursor;
static struct incident incidents[256];
static uint32_t incident_count;

static const void *map_file(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0) give_up("cannot open a batch");
    void *content = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (content == MAP_FAILED) give_up("cannot map a batch");
    close(file);
    return content;
}

/* Returns the first of them. */
static uint8_t *map_arenas(uint8_t *wanted) {
    uint8_t *reserved = mmap(wanted, MAX_BUFFERS * ARENA_STRIDE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED) give_up("cannot map the buffers");
    if (wanted != NULL && reserved != wanted) give_up("cannot map the buffers at 2 GiB");
    for (int i = 0; i < MAX_BUFFERS; i++) {
        uint8_t *arena = reserved + GUARD_SIZE + i * ARENA_STRIDE;
        if (mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE) != 0) give_up("cannot map the buffers");
    }
    return reserved + GUARD_SIZE;
}

/* A buffer's place is an offset into the page that ends HOST_PAGE into its arena. For the first arena, that is 2 GiB. */
void reserve_low_memory(void) {
    low_arenas = map_arenas((uint8_t *)((1UL << 31) - HOST_PAGE - GUARD_SIZE));
}

static void guard_heap_arenas(JNIEnv *env) {
    uint8_t *start = memory_in_heap(env, HEAP_BUFFERS * ARENA_STRIDE);
    heap_arenas = start + GUARD_SIZE;
    set_guarded_range(start, HEAP_BUFFERS * ARENA_STRIDE);
    for (uint8_t *guard = start; guard < start + HEAP_BUFFERS * ARENA_STRIDE; guard += ARENA_STRIDE) {
        if (mprotect(guard, GUARD_SIZE, PROT_NONE) != 0 || mprotect(guard + GUARD_SIZE + ARENA_SIZE, GUARD_SIZE, PROT_NONE) != 0) {
            give_up("cannot put guard pages in the heap");
        }
    }
}

static void choose_arenas(const struct stub *stub, int32_t across_2_gib) {
    for (int i = 0; i < MAX_BUFFERS; i++) {
        if (is_java(stub)) {
            arenas[i] = i < HEAP_BUFFERS ? heap_arenas + i * ARENA_STRIDE : NULL;
        } else if (across_2_gib == NO_BUFFER) {
            arenas[i] = high_arenas + i * ARENA_STRIDE;
        } else {
            arenas[(across_2_gib + i) % MAX_BUFFERS] = low_arenas + i * ARENA_STRIDE;
        }
    }
}

static int buffer_near(uintptr_t address) {
    for (int i = 0; i < buffer_count; i++) {
        if (address - (uintptr_t)(arenas[i] - GUARD_SIZE) < ARENA_STRIDE) return i;
    }
    return NO_BUFFER;
}

static void report(struct incident incident, uintptr_t address) {
    int i = incident.buffer = buffer_near(address);
    incident.where = (int64_t)(address - (i == NO_BUFFER ? 0 : (uintptr_t)(buffers[i].start + buffers[i].header)));
    if (incident_count < sizeof incidents / sizeof *incidents) incidents[incident_count++] = incident;
}

/* The canary before (side 0) or after (side 1) a buffer; it is shorter where a guard page is near. */
static size_t canary(int i, int side, uint8_t **at) {
    uint8_t *end = buffers[i].start + buffers[i].size + buffers[i].padding;
    size_t room = (size_t)(side == 0 ? buffers[i].start - arenas[i] : arenas[i] + ARENA_SIZE - end);
    size_t size = room < CANARY_SIZE ? room : CANARY_SIZE;
    *at = side == 0 ? buffers[i].start - size : end;
    return size;
}

static void lay_out(JNIEnv *env, int i, const uint8_t *poison) {
    struct buffer *buffer = &buffers[i];
    int32_t kind = *cursor++, place = *cursor++;
    buffer->is_writable = *cursor++;
    buffer->is_whole_array = kind != BYTES;
    buffer->is_object = kind >= FIRST_OBJECT;
    buffer->size = buffer->header = buffer->padding = 0;
    if (arenas[i] == NULL) give_up("a case has too many arrays for inlined code");
    int32_t pieces = *cursor++;
    bool needs_no_copy = pieces == 1 && kind < AES_KEY;
    buffer->original = buffer->joined;
    for (; pieces > 0; pieces--) {
        int32_t source = *cursor++;
        size_t size = (size_t)*cursor++;
        if (buffer->size + size > ARENA_SIZE - GUARD_SIZE) give_up("a buffer is too large");
        const uint8_t *piece = source == INLINE ? (const uint8_t *)cursor : pool + source;
        if (needs_no_copy) {
            buffer->original = piece;
        } else {
            memcpy(buffer->joined + buffer->size, piece, size);
        }
        buffer->size += size;
        if (source == INLINE) cursor += (size + 3) / 4;
    }
    if (kind == AES_KEY) {
        const struct array_image *image = expanded_key(env, buffer->original, buffer->size);
        memcpy(buffer->joined, image->bytes, image->size);
        buffer->size = image->size;
        buffer->header = header_size;
    }
    if (kind >= FIRST_OBJECT) {
        uint8_t header[LONGEST_HEADER];
        int32_t length = (int32_t)(buffer->size / (size_t)OBJECT_WIDTHS[kind - FIRST_OBJECT]);
        buffer->header = write_array_header(env, OBJECT_TYPES[kind - FIRST_OBJECT], length, header);
        memmove(buffer->joined + buffer->header, buffer->joined, buffer->size);
        memcpy(buffer->joined, header, buffer->header);
        buffer->size += buffer->header;
        /* An object's code may read and write up to its aligned end, where there can be anything. */
        buffer->padding = -buffer->size % 8;
    }
    size_t offset = place == AT_END ? ARENA_SIZE - buffer->size : place == AT_START ? 0 : HOST_PAGE - PAGE + (size_t)place;
    if (kind != BYTES) {
        /* Objects are 8-aligned, so an array's elements lie where its header puts them. */
        size_t phase = kind == ARRAY ? header_size % 8 : 0;
        if (moves_arrays && kind != LONGS && kind != LONG_OBJECT) phase ^= 4;
        offset = place == AT_START ? phase : (offset - phase) / 8 * 8 + phase;
    }
    buffer->start = arenas[i] + offset;
    memcpy(buffer->start, buffer->original, buffer->size);
    memcpy(buffer->start + buffer->size, poison + (2 * MAX_BUFFERS + i) * CANARY_SIZE, buffer->padding);
    for (int side = 0; side < 2; side++) {
        uint8_t *at;
        size_t size = canary(i, side, &at);
        memcpy(at, poison + (2 * i + side) * CANARY_SIZE, size);
    }
}

static void expect_unchanged(const uint8_t *at, const uint8_t *original, size_t size) {
    if (memcmp(at, original, size) == 0) return;
    while (*at == *original) at++, original++;
    report((struct incident){.kind = DAMAGED}, (uintptr_t)at);
}

static void inspect(int i, const uint8_t *poison) {
    for (int side = 0; side < 2; side++) {
        uint8_t *at;
        size_t size = canary(i, side, &at);
        expect_unchanged(at, poison + (2 * i + side) * CANARY_SIZE, size);
    }
    expect_unchanged(buffers[i].start, buffers[i].original, buffers[i].is_writable ? buffers[i].header : buffers[i].size);
}

/* No load can fault, or be seen by another thread, in the words that hold the range. A whole array may be read from
   its header on. An object's padding belongs to nothing else, so a store that reaches its end may go on. */
static void allow_range(const struct stub *stub, const struct range *range) {
    const struct buffer *buffer = &buffers[range->buffer];
    uint64_t first = (uintptr_t)buffer->start, elements = first + buffer->header, last = first + buffer->size;
    uint64_t start = elements + (uint64_t)range->start, end = elements + (uint64_t)range->end;
    if (!range->is_for_stores) {
        start = (buffer->is_whole_array ? first : start) & -8ul;
        end = ((buffer->is_whole_array ? last : end) + 7) & -8ul;
    } else if (buffer->is_object) {
        if (end == last) end += buffer->padding;
        if (is_java(stub) && allocates(stub)) start = first;
    }
    allow_region((struct region){start, end, (uint64_t)range->unit, range->is_for_stores, false});
}

/* Only a guard page and an illegal instruction of the closure's own mean the same without a JVM. */
static void escape_unless_explained(const struct call_result *result) {
    if (result->signal == HANG) escape("does not return, and was last at", result->pc);
    if (result->signal == SIGILL) {
        if ((uint16_t)result->instruction == FILLER * 0x101) escape("runs out of its closure, at", result->pc);
    } else if (result->signal != SIGSEGV || buffer_near(result->address) == NO_BUFFER) {
        escape("crashes, at address", result->address);
    }
}

/* Returns the signal that ended the case, if any. */
static int make_calls(JNIEnv *env, const struct stub *stub, const uint8_t *poison, size_t work, uint64_t *values,
                      uint32_t *made) {
    for (int32_t calls = *cursor++; calls > 0; calls--) {
        uint64_t arguments[8];
        int32_t count = *cursor++;
        for (int32_t i = 0; i < count; i++, cursor += 3) {
            int64_t source = cursor[0], value;
            memcpy(&value, cursor + 1, sizeof value);
            if (source == LAST_INT) value = (int32_t)values[*made - 1];
            if (source == LAST_LONG) value = (int64_t)values[*made - 1];
            if (source >= 0) value += (int64_t)(buffers[source].start + (is_java(stub) ? 0 : buffers[source].header));
            arguments[i] = (uint64_t)value;
        }
        int32_t range_count = *cursor++;
        const struct range *ranges = (const struct range *)cursor;
        cursor = (const int32_t *)(ranges + range_count);
        for (int32_t i = 0; mode == AUDITED && i < range_count; i++) allow_range(stub, &ranges[i]);
        const void *target = mode == STEPPED ? stepped(stub->code + entry) : mode == AUDITED ? translated_entry() : stub->code + entry;
        struct call_result result = is_java(stub)
            ? call_inlined(env, stub, arguments, poison, work, buffers[0].start, buffers[0].size)
            : guarded_call(target, &convention, arguments, count, poison, work);
        if (mode == AUDITED) end_audited_call(result.signal == 0);
        if (result.signal != 0) {
            if (IS_ISOLATED) escape_unless_explained(&result);
            int64_t pc = (int64_t)(result.pc - (uintptr_t)stub->code);
            struct incident incident = {.kind = FAULT, .code = result.signal, .pc = pc};
            incident.instruction = result.instruction;
            incident.vectors = result.vectors;
            report(incident, result.address);
            return result.signal;
        }
        if (result.clobbered != 0) report((struct incident){.kind = CLOBBERED, .code = (int64_t)result.clobbered}, 0);
        if (is_java(stub) && mode == CHECKED) remember_call(arguments, result.value);
        values[(*made)++] = result.value;
    }
    return 0;
}

static void check_call_sites(JNIEnv *env, const struct stub *stub, const uint8_t *poison) {
    struct passed_array passed[HEAP_BUFFERS] = {0};
    for (int i = 0; i < buffer_count; i++) {
        passed[i] = (struct passed_array){buffers[i].start, buffers[i].original, buffers[i].size, buffers[i].header};
    }
    uint64_t found = repeat_calls(env, stub, passed, buffer_count, poison);
    if (found != 0) report((struct incident){.kind = AT_CALL_SITE, .code = (int64_t)found}, 0);
}

static void report_misaligned(const struct stub *stub) {
    const struct misaligned_access *accesses;
    for (size_t i = 0, count = stop_noting_misaligned(&accesses); i < count; i++) {
        int64_t pc = (int64_t)(accesses[i].pc - (uintptr_t)stub->code);
        report((struct incident){.kind = MISALIGNED, .pc = pc, .instruction = encoding_at(accesses[i].pc)}, accesses[i].address);
    }
}

static void report_findings(const struct stub *stub) {
    static const enum incident_kind kinds[] = {[IS_STRAY] = STRAY, [IS_MISALIGNED] = MISALIGNED, [IS_TORN] = TORN};
    const struct finding *found;
    for (size_t count = findings_of_case(&found); count > 0; count--, found++) {
        struct incident incident = {.kind = kinds[found->offence], .instruction = found->word};
        incident.pc = (int64_t)(found->pc - (uintptr_t)stub->code);
        incident.access = (typeof(incident.access)){found->is_store, found->place, (int32_t)found->width, (int32_t)found->unit, found->exit};
        report(incident, found->address);
    }
}

/* What the mode adds to a case's record. */
static struct iovec observations(void) {
    if (mode == STEPPED) {
        struct steps steps = new_steps();
        return (struct iovec){steps.words, steps.count * sizeof *steps.words};
    }
    const int64_t *edges = NULL;
    size_t count = mode == AUDITED ? new_edges_of_case(&edges) : 0;
    return (struct iovec){(void *)edges, count * sizeof *edges};
}

static void write_record(int out, const uint64_t *values, uint32_t value_count, struct iovec observed) {
    uint32_t head[4] = {incident_count, value_count, 0, (uint32_t)observed.iov_len};
    struct iovec parts[4 + MAX_BUFFERS] = {
        {head, sizeof head},
        {incidents, incident_count * sizeof *incidents},
        {(void *)values, value_count * sizeof *values},
    };
    int count = 3;
    for (int i = 0; i < buffer_count; i++) {
        if (!buffers[i].is_writable) continue;
        parts[count++] = (struct iovec){buffers[i].start + buffers[i].header, buffers[i].size - buffers[i].header};
        head[2] += (uint32_t)(buffers[i].size - buffers[i].header);
    }
    parts[count++] = observed;
    size_t size = sizeof head + parts[1].iov_len + parts[2].iov_len + head[2] + head[3];
    write_parts(out, parts, count, size);
}

/* Returns the signal that ended it, if any. */
static int run_case(JNIEnv *env, const struct stub *stub, const int32_t *words, uint64_t *values, uint32_t *made) {
    cursor = words + 1;
    /* The canaries stay random where the registers get zeros or ones. */
    const uint8_t *poison = pool + *cursor, *canaries = pool + *cursor % POOL_SLACK;
    cursor++;
    choose_arenas(stub, *cursor++);
    size_t work = 0;
    uint64_t addresses[MAX_BUFFERS], surroundings[MAX_BUFFERS];
    incident_count = 0;
    buffer_count = *cursor++;
    for (int i = 0; i < buffer_count; i++) {
        lay_out(env, i, canaries);
        work += buffers[i].size;
        addresses[i] = (uintptr_t)buffers[i].start + buffers[i].header;
        surroundings[i] = (uintptr_t)arenas[i] - GUARD_SIZE;
    }
    bool notes_misaligned = (mode == CHECKED || mode == STEPPED) && (cpu.traps_scalar || cpu.traps_vector);
    if (mode == STEPPED) start_steps(addresses, (size_t)buffer_count);
    if (mode == AUDITED) start_audited_case(surroundings, (size_t)buffer_count, ARENA_STRIDE);
    if (notes_misaligned) start_noting_misaligned();
    size_t slowdown = mode == STEPPED ? 1000 : mode == AUDITED ? 50 : 1;
    int signal = make_calls(env, stub, poison, slowdown * work, values, made);
    if (notes_misaligned) report_misaligned(stub);
    if (mode == AUDITED) report_findings(stub);
    for (int i = 0; i < buffer_count; i++) inspect(i, canaries);
    if (is_java(stub) && mode == CHECKED) check_call_sites(env, stub, poison);
    return signal;
}

/* A Java method's first call goes through its entry barrier into the JVM, where the audit does not follow. */
static void pass_entry_barrier(JNIEnv *env, const struct stub *stub, const int32_t *words) {
    uint64_t values[MAX_CALLS];
    mode = RECORDED;
    run_case(env, stub, words, values, &(uint32_t){0});
    mode = AUDITED;
}

static void run_batch(JNIEnv *env, const struct stub *stub, const int32_t *batch, int first_case, int most_hangs,
                      int out) {
    if (mode == AUDITED && is_java(stub)) pass_entry_barrier(env, stub, batch);
    if (mode == AUDITED) start_audit(stub, stub->code + entry, cpu);
    int hangs = 0;
    for (int number = 0; *batch != 0 && hangs < most_hangs; number++, batch += *batch) {
        if (number < first_case) continue;
        uint64_t values[MAX_CALLS];
        uint32_t made = 0;
        moves_arrays = number >= first_moved_case;
        hangs += run_case(env, stub, batch, values, &made) == HANG;
        write_record(out, values, made, observations());
    }
    if (is_java(stub)) note_deoptimisations(env, stub);
    if (mode != AUDITED) return;
    stop_audit();
    if (*batch != 0) return;
    /* A last record has the constants. */
    const struct constant_line *lines;
    size_t line_count = constants_read(&lines);
    incident_count = buffer_count = 0;
    write_record(out, NULL, 0, (struct iovec){(void *)lines, line_count * sizeof *lines});
}

/* Only the audit sees a stub read outside its closure, and the host asks for none of a batch that is stepped. */
static void audit_for_escapes(const struct stub *stub, const int32_t *batch) {
    mode = AUDITED;
    start_audit(stub, stub->code + entry, cpu);
    for (uint64_t values[MAX_CALLS]; *batch != 0; batch += *batch) run_case(NULL, stub, batch, values, &(uint32_t){0});
    stop_audit();
}

static char *next_line(FILE *file) {
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&line, &capacity, file);
    if (length <= 0) return NULL;
    line[length - 1] = '\0';
    return line;
}

/* The preserved registers in hex, then the result's register and each argument's. */
static struct convention parse_convention(char *text) {
    struct convention parsed = {.preserved = strtoull(text, &text, 16)};
    parsed.result = (int)strtol(text, &text, 10);
    for (int i = 0; i < 8; i++) parsed.arguments[i] = (int)strtol(text, &text, 10);
    return parsed;
}

/* The mode, the first moved case, whether scalar and vector accesses trap if they are misaligned, and the size of a cache block. */
static void parse_mode(char *text) {
    mode = (enum mode)strtol(text, &text, 10);
    first_moved_case = (int)strtol(text, &text, 10);
    cpu.traps_scalar = strtol(text, &text, 10);
    cpu.traps_vector = strtol(text, &text, 10);
    cpu.cache_block = strtoul(text, &text, 10);
}

/* `called` is the entry of a stub that runs in place, or NULL. The audit and the stepper would copy a trap. */
static void open_window(unsigned number, const void *called) {
    if (IS_ISOLATED || !uses_traps()) return open_trace_window(number);
    clear_traps(number);
    if (called != NULL) trap_entry(called);
}

void run_batches(JNIEnv *env, const char *path) {
    FILE *list = fopen(path, "r");
    if (list == NULL) give_up("cannot read batches.txt");
    pool = map_file(next_line(list));
    header_size = array_header_size(env);
    high_arenas = map_arenas(NULL);
    for (int i = 0; i < MAX_BUFFERS; i++) {
        if ((buffers[i].joined = malloc(ARENA_SIZE)) == NULL) give_up("out of memory");
    }
    prepare_calls();
    unsigned window = 0;
    for (char *name; (name = next_line(list)) != NULL;) {
        const struct stub *stub = find_stub(name);
        const int32_t *batch = map_file(next_line(list));
        entry = (size_t)atoi(next_line(list));
        int first_case = atoi(next_line(list));
        parse_mode(next_line(list));
        convention = parse_convention(next_line(list));
        int out = open(next_line(list), O_WRONLY | O_CREAT | O_TRUNC, 0666);
        if (stub == NULL) give_up("a stub that the JVM had at first is now missing");
        if (out < 0) give_up("cannot write the results");
        if (is_java(stub) && heap_arenas == NULL) guard_heap_arenas(env);
        struct mutant mutant = parse_mutant(stub, next_line(list));
        swap_mutant(&mutant);
        open_window(++window, mode == CHECKED || mode == RECORDED ? stub->code + entry : NULL);
        run_batch(env, stub, batch, first_case, mutant.size > 0 || mode == AUDITED ? 1 : MAX_HANGS, out);
        if (IS_ISOLATED && mode == STEPPED) audit_for_escapes(stub, batch);
        swap_mutant(&mutant);
        close_results(out);
    }
    /* It shows the host that the trace is whole. */
    open_window(++window, NULL);
}
