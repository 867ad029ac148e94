/* Finds the stubs, and describes them to the host. jvm/evidence.py reads the file. */
#include "stubs.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "blobs.h"
#include "fail.h"
#include "switches.h"

enum { MAX_STUBS = 4096, MAX_WORDS = 256, COPIED_AT_ONCE = 4096, FARTHEST_CALLEE = 8 << 20 };

struct stub stubs[MAX_STUBS];
size_t stub_count;
const uint8_t *code_cache, *libjvm;

static const char *words[MAX_WORDS] = {BLOB_WORDS};
static struct stub interpreter;
static pid_t listing_thread;
static const char *libjvm_file;
/* The names of the code that is not watched, among which the host looks for stubs that it has no check for. */
static const char *others[MAX_STUBS];
static size_t other_count;
/* The span of the generated code, and the file for a copy of it if the host wants one. */
static uintptr_t lowest = UINTPTR_MAX, highest;
static char *copy_file;

const struct stub *find_stub(const char *name) {
    for (size_t i = 0; i < stub_count; i++) {
        if (strcmp(stubs[i].name, name) == 0) return &stubs[i];
    }
    return NULL;
}

struct stub *stub_at(uintptr_t address) {
    for (size_t i = 0; i < stub_count; i++) {
        if (address - (uintptr_t)stubs[i].code < stubs[i].size) return &stubs[i];
    }
    return NULL;
}

void add_stub(struct stub stub) {
    if (stub_count == MAX_STUBS) give_up("too many stubs");
    stubs[stub_count++] = stub;
}

static bool is_wanted(const char *name) {
    for (const char **word = words; *word != NULL; word++) {
        if (strcmp(*word, "*") == 0 || strcasestr(name, *word) != NULL) return true;
    }
    return false;
}

/* HotSpot lists single stubs before the blobs that hold several. */
static bool holds_a_stub(const void *address, size_t size) {
    for (size_t i = 0; i < stub_count; i++) {
        if ((uintptr_t)stubs[i].code - (uintptr_t)address < size) return true;
    }
    return false;
}

static void note_other(const char *name) {
    /* A JVM may have thousands of these. */
    if (strcasestr(name, "adapter") != NULL || strstr(name, "table stub") != NULL) return;
    if (other_count == MAX_STUBS) give_up("too many stubs");
    others[other_count++] = strdup(name);
}

void JNICALL note_code(jvmtiEnv *, const char *name, const void *address, jint size) {
    /* A compiler thread may report code of its own meanwhile. */
    if (gettid() != listing_thread) return;
    if (code_cache == NULL) code_cache = address;
    if (labs((const uint8_t *)address - code_cache) < FARTHEST_CALLEE) {
        if ((uintptr_t)address < lowest) lowest = (uintptr_t)address;
        if ((uintptr_t)address + (size_t)size > highest) highest = (uintptr_t)address + (size_t)size;
    }
    if (size > 0 && (strstr(name, "StubRoutines") == name || holds_a_stub(address, (size_t)size))) {
        note_blob(address, (size_t)size);
    }
    if (strcmp(name, "Interpreter") == 0) {
        interpreter = (struct stub){.code = (uint8_t *)address, .size = (size_t)size};
    } else if (size > 0 && is_wanted(name) && find_stub(name) == NULL && !holds_a_stub(address, (size_t)size)) {
        add_stub((struct stub){.name = strdup(name), .code = (uint8_t *)address, .size = (size_t)size});
    } else if (size > 0 && !is_wanted(name)) {
        note_other(name);
    }
}

static void add_words(jvmtiEnv *jvmti) {
    char *text, *rest;
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.stubs", &text) != JVMTI_ERROR_NONE) return;
    size_t count = 0;
    while (words[count] != NULL) count++;
    for (char *word = strtok_r(text, ",", &rest); word != NULL; word = strtok_r(NULL, ",", &rest)) {
        if (count == MAX_WORDS - 1) give_up("too many names of stubs");
        words[count++] = word;
    }
}

static void find_libjvm(jvmtiEnv *jvmti) {
    Dl_info library;
    if (dladdr(*jvmti, &library) == 0) give_up("cannot find libjvm.so");
    libjvm = library.dli_fbase;
    libjvm_file = library.dli_fname;
}

void collect_stubs(jvmtiEnv *jvmti) {
    find_libjvm(jvmti);
    add_words(jvmti);
    want_switches(jvmti);
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.copy", &copy_file) != JVMTI_ERROR_NONE) copy_file = NULL;
    listing_thread = gettid();
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
}

void list_stubs(jvmtiEnv *jvmti) {
    collect_stubs(jvmti);
    jvmtiError error = (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    if (error != JVMTI_ERROR_NONE || code_cache == NULL) give_up("the JVM does not list its generated code");
}

/* StubRoutines keeps each entry in a static field. A stripped libjvm.so has no name for it, but still has the field. */
static int write_pointers(struct dl_phdr_info *library, size_t, void *out) {
    if (library->dlpi_addr != (uintptr_t)libjvm) return 0;
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (size_t i = 0; i < stub_count; i++) {
        uintptr_t start = (uintptr_t)stubs[i].code;
        if (start < low) low = start;
        if (start + stubs[i].size > high) high = start + stubs[i].size;
    }
    for (const Elf64_Phdr *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
        uintptr_t end = segment->p_vaddr + segment->p_memsz;
        for (uintptr_t at = (segment->p_vaddr + 7) / 8 * 8; at + 8 <= end; at += 8) {
            uintptr_t value = *(const uintptr_t *)(libjvm + at);
            struct stub *stub = value >= low && value < high ? stub_at(value) : NULL;
            if (stub == NULL) continue;
            fprintf(out, "pointer %lx %lx\n", at, value);
            if (stub->lowest_pointer == 0 || value < stub->lowest_pointer) stub->lowest_pointer = value;
        }
    }
    return 1;
}

const void *entry_of(const struct stub *stub, uintptr_t field) {
    uintptr_t named = field != 0 ? *(const uintptr_t *)(libjvm + field) : 0;
    if (named - (uintptr_t)stub->code < stub->size) return (const void *)named;
    return stub->lowest_pointer != 0 ? (const void *)stub->lowest_pointer : stub->code;
}

/* By these the host tells an address in the code from a constant. */
static void write_mappings(FILE *out) {
    FILE *maps = fopen("/proc/self/maps", "r");
    if (maps == NULL) give_up("cannot read /proc/self/maps");
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) fprintf(out, "mapping %s", line);
    free(line);
    fclose(maps);
}

/* Its address, then the code. A stub may call code that has no name. What is not mapped stays a hole in the file. */
static void copy_code_cache(void) {
    int out = open(copy_file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    uintptr_t start = lowest / COPIED_AT_ONCE * COPIED_AT_ONCE;
    bool is_whole = out >= 0 && write(out, &start, sizeof start) == sizeof start;
    for (uintptr_t at = start; is_whole && at < highest; at += COPIED_AT_ONCE) {
        ssize_t written = pwrite(out, (const void *)at, COPIED_AT_ONCE, (off_t)(sizeof start + at - start));
        is_whole = written == COPIED_AT_ONCE || (written < 0 && errno == EFAULT);
    }
    if (!is_whole || close(out) != 0) give_up("cannot copy the code cache (is the disk full?)");
}

/* For each writable segment of libjvm.so: its address, its size and its contents. A stub's table may lie there. */
static int write_segments(struct dl_phdr_info *library, size_t, void *out) {
    if (library->dlpi_addr != (uintptr_t)libjvm) return 0;
    for (const Elf64_Phdr *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
        fwrite((uint64_t[]){(uintptr_t)libjvm + segment->p_vaddr, segment->p_memsz}, sizeof(uint64_t), 2, out);
        fwrite(libjvm + segment->p_vaddr, 1, segment->p_memsz, out);
    }
    return 1;
}

static void copy_variables(void) {
    FILE *out = fopen("variables.bin", "w");
    if (out != NULL) dl_iterate_phdr(write_segments, out);
    if (out == NULL || ferror(out) || fclose(out) != 0) give_up("cannot write variables.bin (is the disk full?)");
}

void write_stub_map(const char *path) {
    if (copy_file != NULL) {
        copy_code_cache();
        copy_variables();
    }
    FILE *out = fopen(path, "w");
    if (out == NULL) give_up("cannot write stubs.txt");
    fprintf(out, "code-cache %lx libjvm %lx interpreter %lx size %zx\n", (unsigned long)code_cache,
            (unsigned long)libjvm, (unsigned long)interpreter.code, interpreter.size);
    for (size_t i = 0; i < stub_count; i++) {
        fprintf(out, "stub %lx ", (unsigned long)stubs[i].code);
        for (size_t at = 0; at < stubs[i].size; at++) {
            putc_unlocked("0123456789abcdef"[stubs[i].code[at] >> 4], out);
            putc_unlocked("0123456789abcdef"[stubs[i].code[at] & 15], out);
        }
        fprintf(out, " %s\n", stubs[i].name);
    }
    for (size_t i = 0; i < other_count; i++) fprintf(out, "other %s\n", others[i]);
    dl_iterate_phdr(write_pointers, out);
    if (is_wanted("*")) write_mappings(out);
    write_switches(libjvm_file, out);
    fprintf(out, "library %s\n", libjvm_file);
    /* Or a disk that was full for a moment would leave a hole in a map that looks whole. */
    if (ferror(out) || fputs("end\n", out) < 0 || fclose(out) != 0) give_up("cannot write stubs.txt (is the disk full?)");
}
