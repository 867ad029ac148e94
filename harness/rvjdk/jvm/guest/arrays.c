/* What only the live JVM knows: how it lays out arrays and AES round keys. */
#include "arrays.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "roundkeys.h"

struct known_key {
    struct known_key *next;
    size_t length;
    uint8_t key[32];
    struct array_image image;
};

static size_t copy_array(JNIEnv *env, jarray array, size_t data_size, struct array_image *image) {
    uint8_t *data = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    /* In HotSpot a local reference points at the object's address. */
    uint8_t *object = *(uint8_t **)array;
    size_t header = (size_t)(data - object);
    if (header < 8 || header > 32 || header + data_size > sizeof image->bytes) {
        give_up("cannot find an array's header (the stubs suite does not work with -Xcheck:jni)");
    }
    image->size = header + data_size;
    memcpy(image->bytes, object, image->size);
    (*env)->ReleasePrimitiveArrayCritical(env, array, data, JNI_ABORT);
    return header;
}

size_t array_header_size(JNIEnv *env) {
    struct array_image image;
    return copy_array(env, (*env)->NewIntArray(env, 1), 0, &image);
}

static jarray new_array(JNIEnv *env, char type, jsize length) {
    switch (type) {
    case 'B': return (*env)->NewByteArray(env, length);
    case 'S': return (*env)->NewShortArray(env, length);
    case 'C': return (*env)->NewCharArray(env, length);
    case 'I': return (*env)->NewIntArray(env, length);
    default: return (*env)->NewLongArray(env, length);
    }
}

size_t write_array_header(JNIEnv *env, char type, int32_t length, uint8_t *header) {
    static const int32_t sample_length = 13;
    static struct {
        struct array_image image;
        size_t size, length_at;
    } known[128], *own;
    own = &known[(int)type];
    if (own->size == 0) {
        own->size = copy_array(env, new_array(env, type, sample_length), 0, &own->image);
        own->length_at = 8;
        while (own->length_at < own->size && memcmp(own->image.bytes + own->length_at, &sample_length, 4) != 0) own->length_at += 4;
        if (own->length_at == own->size) give_up("cannot find an array's length in its header");
    }
    memcpy(header, own->image.bytes, own->size);
    memcpy(header + own->length_at, &length, sizeof length);
    return own->size;
}

static void *or_null(JNIEnv *env, void *found) {
    (*env)->ExceptionClear(env);
    return found;
}

static void expand(JNIEnv *env, struct known_key *entry) {
    (*env)->PushLocalFrame(env, 16);
    /* JDK 26 renamed both the class and the field. */
    jclass cipher = or_null(env, (*env)->FindClass(env, "com/sun/crypto/provider/AES_Crypt"));
    if (cipher == NULL) cipher = or_null(env, (*env)->FindClass(env, "com/sun/crypto/provider/AESCrypt"));
    if (cipher == NULL) give_up("this JDK has neither AES_Crypt nor AESCrypt");
    jfieldID field = or_null(env, (*env)->GetFieldID(env, cipher, "sessionKe", "[I"));
    if (field == NULL) field = or_null(env, (*env)->GetFieldID(env, cipher, "K", "[I"));
    jmethodID create = or_null(env, (*env)->GetMethodID(env, cipher, "<init>", "()V"));
    jmethodID init = or_null(env, (*env)->GetMethodID(env, cipher, "init", "(ZLjava/lang/String;[B)V"));
    if (field == NULL || create == NULL || init == NULL) give_up("this JDK keeps its AES round keys elsewhere");

    jobject instance = (*env)->NewObject(env, cipher, create);
    jbyteArray key = (*env)->NewByteArray(env, (jsize)entry->length);
    (*env)->SetByteArrayRegion(env, key, 0, (jsize)entry->length, (const jbyte *)entry->key);
    (*env)->CallVoidMethod(env, instance, init, JNI_FALSE, (*env)->NewStringUTF(env, "AES"), key);
    if ((*env)->ExceptionCheck(env)) give_up("the JDK refuses an AES key");
    jarray round_keys = (*env)->GetObjectField(env, instance, field);
    copy_array(env, round_keys, 4 * (size_t)(*env)->GetArrayLength(env, round_keys), &entry->image);
    (*env)->PopLocalFrame(env, NULL);
}

const struct array_image *expanded_key(JNIEnv *env, const uint8_t *key, size_t length) {
    static struct known_key *known;
    for (struct known_key *entry = known; entry != NULL; entry = entry->next) {
        if (entry->length == length && memcmp(entry->key, key, length) == 0) return &entry->image;
    }
    struct known_key *entry = malloc(sizeof *entry);
    if (entry == NULL || length > sizeof entry->key) give_up("cannot hold an AES key");
    *entry = (struct known_key){.next = known, .length = length};
    memcpy(entry->key, key, length);
    expand(env, entry);
    known = entry;
    return &entry->image;
}

void compare_keys(JNIEnv *env) {
    size_t header = array_header_size(env);
    uint8_t key[32];
    for (size_t i = 0; i < sizeof key; i++) key[i] = (uint8_t)(0x9d * i + 0x5b);
    for (size_t length = 16; length <= sizeof key; length += 8) {
        /* The array's length ends its header. */
        uint32_t words[1 + MOST_KEY_WORDS];
        words[0] = (uint32_t)expand_key(key, length, words + 1);
        const struct array_image *image = expanded_key(env, key, length);
        if (image->size != header + 4 * words[0] || memcmp(image->bytes + header - 4, words, 4 + 4 * words[0]) != 0) return;
    }
    dprintf(1, "\nrvjdk: usual keys after %zu bytes\n", header);
}
