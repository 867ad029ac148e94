/* Code that C2 inlines: compiles a Java caller, and calls it through JNI on arrays that lie between guard pages. */
#ifndef RVJDK_INLINED_H
#define RVJDK_INLINED_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

#include "call.h"
#include "stubs.h"

/* To be called while the agent loads. */
void want_compiled_code(jvmtiEnv *jvmti);

/* The callback for CompiledMethodLoad. */
void JNICALL note_compiled_method(jvmtiEnv *, jmethodID method, jint size, const void *address, jint,
                                  const jvmtiAddrLocationMap *, const void *);

/* Compiles the callers that the property rvjdk.inlined names, and lists each as a stub. */
void compile_callers(jvmtiEnv *jvmti, JNIEnv *env);

/* Memory inside the Java heap, where a debug build insists that arrays lie. It starts at a page of the host's. */
uint8_t *memory_in_heap(JNIEnv *env, size_t size);

/* Inside that array too: a place for a header with FAR_START_SIZE bytes, and whether far.h's far end exists for it. */
uint8_t *far_memory(bool *has_end);

jclass class_of_caller(const struct stub *stub);

/* Compiles those that kit/pressure.py wrote for it, which have the first one's signature. Returns how many. */
jsize compile_other_callers(JNIEnv *env, const struct stub *stub, jmethodID *methods);

/* As call_inlined, through one of the other callers unless `method` is NULL. */
struct call_result call_method(JNIEnv *env, const struct stub *stub, jmethodID method, const uint64_t *arguments,
                               const uint8_t *poison, size_t bytes_of_work, uint8_t *allocated, size_t allocated_size);

/* An array is the address of its header. `allocated`, unless it is NULL, is where the caller's new array must go. */
struct call_result call_inlined(JNIEnv *env, const struct stub *stub, const uint64_t *arguments, const uint8_t *poison,
                                size_t bytes_of_work, uint8_t *allocated, size_t allocated_size);

/* Prints a line if every call since the last time stayed in compiled code. */
void note_deoptimisations(JNIEnv *env, const struct stub *stub);

/* Whether the stub is a caller that makes a new array where its first argument lies. */
bool allocates(const struct stub *stub);

#endif
