#ifndef RVJDK_RUNNER_H
#define RVJDK_RUNNER_H

#include <jni.h>

/* To be called before the JVM places its heap and class space, which may also lie below 4 GiB. */
void reserve_low_memory(void);

/* The stubs suite: runs the batches that this file lists. */
void run_batches(JNIEnv *env, const char *list);

#endif
