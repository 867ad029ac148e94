/* Calls on buffers of gigabytes that take no memory. stubs/large/sparse.py describes the files. */
#ifndef RVJDK_SPARSE_H
#define RVJDK_SPARSE_H

#include <jni.h>

/* Writes the outcome of call N to PATH.N. */
void run_sparse_calls(JNIEnv *env, const char *path);

#endif
