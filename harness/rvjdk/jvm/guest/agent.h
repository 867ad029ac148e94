#ifndef RVJDK_AGENT_H
#define RVJDK_AGENT_H

#include <jni.h>
#include <stddef.h>
#include <stdint.h>

/* Code that HotSpot generated, by the name that this JDK gives it. */
struct stub {
    char *name;
    uint8_t *code;
    size_t size;
    int interruptions;
};

/* For `rvjdk mutate`: bytes that take the place of one instruction. */
struct mutant {
    uint8_t *place, code[4];
    int size;
};

/* `text` is an offset in decimal, a space, and up to four bytes in hex. */
struct mutant parse_mutant(const struct stub *stub, const char *text);

/* Exchanges the mutant's bytes with the stub's, so a second call undoes the first. */
void swap_mutant(struct mutant *mutant);

/* Ends the process with the status that the host reads as "the harness failed". */
_Noreturn void give_up(const char *what);

const struct stub *find_stub(const char *name);
struct stub *stub_at(uintptr_t address);

/* Starts a numbered part of the emulator's trace, in which every stub that runs is logged anew. */
void open_trace_window(unsigned number);

/* To be called before the JVM places its heap and class space, which may also lie below 4 GiB. */
void reserve_low_memory(void);

/* The stubs suite: runs the plans that the file `jobs` lists. */
void run_jobs(JNIEnv *env, const char *jobs);

#endif
