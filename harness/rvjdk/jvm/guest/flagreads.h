#ifndef RVJDK_FLAGREADS_H
#define RVJDK_FLAGREADS_H

#include <jvmti.h>

/* Takes the variables from the property rvjdk.reads: for each, the place of its slot in the GOT and its size. */
void want_flag_reads(jvmtiEnv *jvmti);
/* The JVM has just finished the code with this name. */
void end_flag_reads(const char *name);
/* Leaves libjvm.so as it was. */
void write_flag_reads(const char *path);

#endif
