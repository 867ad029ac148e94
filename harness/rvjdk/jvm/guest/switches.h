#ifndef RVJDK_SWITCHES_H
#define RVJDK_SWITCHES_H

#include <jvmti.h>
#include <stdio.h>

/* Takes the names from the property rvjdk.switches, which has a comma before and after each. */
void want_switches(jvmtiEnv *jvmti);
void write_switches(const char *libjvm_file, FILE *out);

#endif
