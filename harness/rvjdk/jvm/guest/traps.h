/* Shows which of the stubs' instructions run, on a machine with no emulator to log them. */
#ifndef RVJDK_TRAPS_H
#define RVJDK_TRAPS_H

#include <jvmti.h>
#include <stdbool.h>

/* To be called once the stubs are listed. It does nothing unless the machine asks for traps. */
void start_traps(jvmtiEnv *jvmti, const char *log);
bool uses_traps(void);

/* Takes out every trap, and begins a numbered part of the log. */
void clear_traps(unsigned window);

/* From these entries on, each instruction is logged when it first runs. */
void trap_entry(const void *entry);
void trap_all_entries(void);

#endif
