#ifndef RVJDK_ARRAYS_H
#define RVJDK_ARRAYS_H

#include <jni.h>
#include <stddef.h>
#include <stdint.h>

/* A copy of a Java array, header and all. */
struct array_image {
    size_t size;
    uint8_t bytes[32 + 60 * 4];
};

/* The size of the header of an int[] or a byte[] in this JVM. */
size_t array_header_size(JNIEnv *env);

/* Writes the header of an array with this many elements, of the type whose letter in a descriptor is one of BSCIJ.
   Returns its size. */
size_t write_array_header(JNIEnv *env, char type, int32_t length, uint8_t *header);

/* The int[] of round keys that this JDK gives its AES stubs, in both directions on RISC-V. */
const struct array_image *expanded_key(JNIEnv *env, const uint8_t *key, size_t length);

/* Prints a line if this JDK's keys are what the isolated program takes them for, with the size of their header. */
void compare_keys(JNIEnv *env);

#endif
