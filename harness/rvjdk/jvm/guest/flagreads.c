/* Sees which flags the JVM reads while it generates each piece of code. jvm/flagreads.py is the other side.

   libjvm.so finds a flag through its GOT. A slot that points to nowhere makes the first read fault, and the handler
   mends the slot. No code is patched, so QEMU keeps its translations. */
#include "flagreads.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "fail.h"
#include "pages.h"
#include "stubs.h"

enum { MOST_VARIABLES = 1024, REGISTERS = 32 };
/* Far above all that a guest maps, and far below all that QEMU does. */
static const uintptr_t NOWHERE = 1UL << 44;

static struct variable {
    uintptr_t *slot, address;
    size_t size;
    bool was_read;
} variables[MOST_VARIABLES];
static size_t count;
static uintptr_t lowest = UINTPTR_MAX, highest, stack_top;
static pid_t generating_thread;
static struct sigaction jvms_action;
static FILE *notes;
static char *text;
static size_t text_size;

static struct variable *variable_at(uintptr_t address) {
    if (address < lowest || address >= highest) return NULL;
    for (struct variable *one = variables; one < variables + count; one++) {
        if (address - one->address < one->size) return one;
    }
    return NULL;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    struct variable *read = variable_at((uintptr_t)info->si_addr - NOWHERE);
    unsigned long *registers = ((ucontext_t *)context)->uc_mcontext.__gregs;
    bool is_mended = false;
    for (int i = 1; read != NULL && i < REGISTERS; i++) {
        if (registers[i] - NOWHERE - read->address >= read->size) continue;
        registers[i] -= NOWHERE;
        is_mended = true;
    }
    if (!is_mended) {
        jvms_action.sa_sigaction(number, info, context);
    } else if (gettid() == generating_thread) {
        read->was_read = true;
        *read->slot = read->address;
    }
}

static void protect_slots(int protection) {
    uintptr_t first = (uintptr_t)variables[0].slot / PAGE * PAGE, end = (uintptr_t)(variables[count - 1].slot + 1);
    if (mprotect((void *)first, end - first, protection) != 0) give_up("cannot change the GOT of libjvm.so");
}

void want_flag_reads(jvmtiEnv *jvmti) {
    char *rest;
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.reads", &rest) != JVMTI_ERROR_NONE) return;
    while (*rest != '\0') {
        if (count == MOST_VARIABLES) give_up("too many flags to watch");
        struct variable *one = &variables[count++];
        one->slot = (uintptr_t *)(libjvm + strtoul(rest, &rest, 16));
        one->size = strtoul(rest + 1, &rest, 16);
        one->address = *one->slot;
        if (one->address < lowest) lowest = one->address;
        if (one->address + one->size > highest) highest = one->address + one->size;
        rest += *rest == ',';
    }
    generating_thread = gettid();
}

static void start_watching(void) {
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) give_up("cannot find the stack");
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    stack_top = (uintptr_t)stack + size;
    if ((notes = open_memstream(&text, &text_size)) == NULL) give_up("out of memory");
    sigaction(SIGSEGV, NULL, &jvms_action);
    struct sigaction action = jvms_action;
    action.sa_sigaction = on_fault;
    if (!(action.sa_flags & SA_SIGINFO) || sigaction(SIGSEGV, &action, NULL) != 0) give_up("cannot catch faults");
    protect_slots(PROT_READ | PROT_WRITE);
    for (size_t i = 0; i < count; i++) *variables[i].slot += NOWHERE;
}

/* A generator that goes on to its next stub may have kept a flag's address, in its frame or in a saved register. */
__attribute__((noinline)) static void spoil_addresses_above_this_frame(void) {
    for (uintptr_t *word = __builtin_frame_address(0); (uintptr_t)word < stack_top; word++) {
        if (variable_at(*word) != NULL) *word += NOWHERE;
    }
}

void end_flag_reads(const char *name) {
    if (count == 0 || gettid() != generating_thread) return;
    /* This puts every saved register on the stack, and takes it from there on return. */
    __builtin_unwind_init();
    if (notes == NULL) start_watching();
    spoil_addresses_above_this_frame();
    for (size_t i = 0; i < count; i++) {
        if (!variables[i].was_read) continue;
        fprintf(notes, "%zu,", i);
        variables[i].was_read = false;
        *variables[i].slot = variables[i].address + NOWHERE;
    }
    fprintf(notes, " %s\n", name);
}

void write_flag_reads(const char *path) {
    if (notes == NULL) return;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        memcpy(&value, (const void *)variables[i].address, variables[i].size < sizeof value ? variables[i].size : sizeof value);
        fprintf(notes, "%lx ", value);
        *variables[i].slot = variables[i].address;
    }
    protect_slots(PROT_READ);
    FILE *out = fclose(notes) == 0 ? fopen(path, "w") : NULL;
    if (out == NULL || fprintf(out, "%s\n", text) < 0 || fclose(out) != 0) give_up("cannot write reads.txt (is the disk full?)");
}
