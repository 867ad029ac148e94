/* A JVMTI agent that tells the host where the crypto stubs are. Its option is the folder to write to. */
#include "agent.h"

#include <dlfcn.h>
#include <jvmti.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_STUBS = 256, HARNESS_FAILED = 97, PAGE = 4096, MARKER_STEP = 64 << 20, MARKER_TRIES = 63 };

static const char *const blob_words[] = {BLOB_WORDS};
static struct stub stubs[MAX_STUBS], interpreter;
static size_t stub_count;
static const uint8_t *some_code, *libjvm;
static char *folder, *jobs;
static pid_t listing_thread;

void give_up(const char *what) {
    fprintf(stderr, "rvjdk agent: %s\n", what);
    _exit(HARNESS_FAILED);
}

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

/* A page inside the range that is logged, which reaches from the code cache away from libjvm.so. */
static uint32_t *map_marker(void) {
    intptr_t step = libjvm > some_code ? -MARKER_STEP : MARKER_STEP;
    for (intptr_t n = 1; n < MARKER_TRIES; n++) {
        void *wanted = (void *)(((intptr_t)some_code & -PAGE) + n * step);
        void *page = mmap(wanted, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == wanted) return page;
        munmap(page, PAGE);
    }
    give_up("cannot map the trace marker");
}

/* QEMU logs code when it translates it, and translates it again after a write. */
void open_trace_window(unsigned number) {
    static uint32_t *marker;
    for (size_t i = 0; i < stub_count; i++) {
        volatile uint8_t *code = stubs[i].code;
        for (size_t at = 0; at < stubs[i].size; at++) code[at] = code[at];
    }
    if (marker == NULL) marker = map_marker();
    marker[0] = 0xabcde037;          /* lui zero, 0xabcde */
    marker[1] = number << 12 | 0x37; /* lui zero, number */
    marker[2] = 0x00008067;          /* ret */
    __builtin___clear_cache((char *)marker, (char *)(marker + 3));
    ((void (*)(void))marker)();
}

JNIEXPORT void JNICALL Java_rvjdk_Trace_open(JNIEnv *, jclass, jint number) {
    open_trace_window((unsigned)number);
}

JNIEXPORT void JNICALL Java_rvjdk_Trace_mark(JNIEnv *, jclass) {
    __asm__ volatile("lui zero, 0xabcdf");
}

/* The guest has one CPU, so real-time priority keeps the JVM's other threads out of a measurement. */
JNIEXPORT void JNICALL Java_rvjdk_Trace_runAlone(JNIEnv *, jclass) {
    const struct sched_param lowest = {.sched_priority = 1};
    if (sched_setscheduler(0, SCHED_FIFO, &lowest) != 0) give_up("cannot get real-time priority");
}

static void JNICALL on_code(jvmtiEnv *, const char *name, const void *address, jint size) {
    /* A compiler thread may report code of its own meanwhile. */
    if (gettid() != listing_thread) return;
    if (some_code == NULL) some_code = address;
    if (strcmp(name, "Interpreter") == 0) interpreter = (struct stub){NULL, (uint8_t *)address, (size_t)size, 0};
    if (size <= 0 || find_stub(name) != NULL) return;
    for (size_t i = 0; i < sizeof blob_words / sizeof *blob_words; i++) {
        if (strcasestr(name, blob_words[i]) == NULL) continue;
        if (stub_count == MAX_STUBS) give_up("too many stubs");
        stubs[stub_count++] = (struct stub){strdup(name), (uint8_t *)address, (size_t)size, 0};
        return;
    }
}

static char *in_folder(const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) give_up("out of memory");
    return path;
}

static void write_stub_map(void) {
    FILE *out = fopen(in_folder("stubs.txt"), "w");
    if (out == NULL) give_up("cannot write stubs.txt");
    fprintf(out, "code-cache %lx libjvm %lx interpreter %lx size %zx\n", (unsigned long)some_code,
            (unsigned long)libjvm, (unsigned long)interpreter.code, interpreter.size);
    for (size_t i = 0; i < stub_count; i++) {
        fprintf(out, "stub %lx ", (unsigned long)stubs[i].code);
        for (size_t at = 0; at < stubs[i].size; at++) {
            putc_unlocked("0123456789abcdef"[stubs[i].code[at] >> 4], out);
            putc_unlocked("0123456789abcdef"[stubs[i].code[at] & 15], out);
        }
        fprintf(out, " %s\n", stubs[i].name);
    }
    fputs("end\n", out);
    if (fclose(out) != 0) give_up("cannot write stubs.txt");
}

void swap_mutant(struct mutant *mutant) {
    for (int i = 0; i < mutant->size; i++) {
        uint8_t other = mutant->place[i];
        mutant->place[i] = mutant->code[i];
        mutant->code[i] = other;
    }
    __builtin___clear_cache((char *)mutant->place, (char *)mutant->place + mutant->size);
}

struct mutant parse_mutant(const struct stub *stub, const char *text) {
    char *hex;
    size_t offset = strtoul(text, &hex, 10);
    struct mutant mutant = {.size = (int)strcspn(hex + 1, " ") / 2};
    if (stub == NULL || mutant.size > 4 || offset + (size_t)mutant.size > stub->size) give_up("a mutant does not fit");
    for (int i = 0; i < mutant.size; i++) sscanf(hex + 1 + 2 * i, "%2hhx", &mutant.code[i]);
    mutant.place = stub->code + offset;
    return mutant;
}

/* The property is an offset, the new bytes and the stub's name. */
static void plant_mutant(jvmtiEnv *jvmti) {
    char *text;
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.mutant", &text) != JVMTI_ERROR_NONE) return;
    struct mutant mutant = parse_mutant(find_stub(strchr(strchr(text, ' ') + 1, ' ') + 1), text);
    swap_mutant(&mutant);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread) {
    listing_thread = gettid();
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    jvmtiError error = (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    if (error != JVMTI_ERROR_NONE || some_code == NULL) give_up("the JVM does not list its generated code");
    Dl_info library;
    if (dladdr(*jvmti, &library) == 0) give_up("cannot find libjvm.so");
    libjvm = library.dli_fbase;
    plant_mutant(jvmti);
    write_stub_map();
    /* What ran while the JVM started proves nothing about the test. */
    open_trace_window(0);
    if (jobs != NULL) {
        run_jobs(env, jobs);
        _exit(0);
    }
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) give_up("this JVM has no JVMTI");
    folder = strdup(options != NULL ? options : ".");
    if (access(in_folder("jobs.txt"), R_OK) == 0) {
        jobs = in_folder("jobs.txt");
        reserve_low_memory();
    }
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init, .DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return JNI_OK;
}
