/* It has the native methods of rvjdk.Far. */
#include "far.h"

#include <jni.h>
#include <sys/mman.h>

#include "arrays.h"
#include "fail.h"
#include "pages.h"

bool map_far_end(const uint8_t *elements) {
    void *wanted = (void *)((uintptr_t)(elements + FAR_END_FROM) & -(uintptr_t)HOST_PAGE);
    size_t size = (size_t)(FAR_END_TO - FAR_END_FROM) + 2 * HOST_PAGE;
    void *mapped = mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped != wanted && mapped != MAP_FAILED) munmap(mapped, size);
    return mapped == wanted;
}

/* In HotSpot a local reference points at the object's address. */
JNIEXPORT jboolean JNICALL Java_rvjdk_Far_mapEnd(JNIEnv *, jclass, jobject array) {
    return map_far_end(*(uint8_t **)array);
}

JNIEXPORT void JNICALL Java_rvjdk_Far_setLength(JNIEnv *env, jclass, jobject array, jchar type, jint length) {
    write_array_header(env, (char)type, length, *(uint8_t **)array);
}

JNIEXPORT jobject JNICALL Java_rvjdk_Far_map(JNIEnv *env, jclass, jint capacity) {
    void *memory = mmap(NULL, (size_t)capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) give_up("cannot map a direct buffer");
    return (*env)->NewDirectByteBuffer(env, memory, capacity);
}
