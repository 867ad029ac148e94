/* Repeats a call of inlined code from callers that still need their registers, and at a large index. */
#ifndef RVJDK_CALLSITE_H
#define RVJDK_CALLSITE_H

#include <jni.h>
#include <stddef.h>
#include <stdint.h>

#include "stubs.h"

/* The four lowest bits are pressure.Lost. From FAR_SHIFT on, they are an index at which the outcome differs. */
enum { OTHER_OUTCOME = 16, FAR_SHIFT = 8 };

/* An array with its header, as the call left it and as it was before. */
struct passed_array {
    uint8_t *start;
    const uint8_t *original;
    size_t size, header;
};

/* Keeps the arguments and the result of a call that has just returned. */
void remember_call(const uint64_t *arguments, uint64_t value);

/* Repeats the calls since the last time. Returns the bits of what went wrong, and leaves the arrays as they were. */
uint64_t repeat_calls(JNIEnv *env, const struct stub *stub, const struct passed_array *arrays, int count, const uint8_t *poison);

#endif
