// As much of JNI as rvjdk's C uses. Debian has the JDK's own header only in packages of 90 MB and more.
// To call another function, add its line, with the index that the JNI specification gives it.
// tests/e2e/test_headers.py compares all of this with the JDK's header.
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define JNIEXPORT __attribute__((visibility("default")))
#define JNICALL

enum { JNI_FALSE = 0, JNI_TRUE = 1, JNI_OK = 0, JNI_ERR = -1, JNI_ABORT = 2, JNI_VERSION_1_2 = 0x10002 };

typedef uint8_t jboolean;
typedef int8_t jbyte;
typedef uint16_t jchar;
typedef int16_t jshort;
typedef int32_t jint, jsize;
typedef int64_t jlong;
typedef struct _jobject *jobject, *jclass, *jstring, *jthrowable, *jarray, *jobjectArray, *jbyteArray, *jcharArray,
    *jshortArray, *jintArray, *jlongArray;
typedef struct _jfieldID *jfieldID;
typedef struct _jmethodID *jmethodID;
typedef union { jboolean z; jbyte b; jchar c; jshort s; jint i; jlong j; jobject l; } jvalue;

// A member of a union that stands for a table of functions.
#define TABLE_SLOT(index, result, name, ...) struct { void *before_##name[index]; result (*name)(__VA_ARGS__); }

typedef const union jni_functions *JNIEnv;
#define JNI_FUNCTION(index, result, name, ...) TABLE_SLOT(index, result, name, JNIEnv *, ##__VA_ARGS__)
union jni_functions {
    JNI_FUNCTION(6, jclass, FindClass, const char *);
    JNI_FUNCTION(7, jmethodID, FromReflectedMethod, jobject);
    JNI_FUNCTION(15, jthrowable, ExceptionOccurred);
    JNI_FUNCTION(16, void, ExceptionDescribe);
    JNI_FUNCTION(17, void, ExceptionClear);
    JNI_FUNCTION(19, jint, PushLocalFrame, jint);
    JNI_FUNCTION(20, jobject, PopLocalFrame, jobject);
    JNI_FUNCTION(21, jobject, NewGlobalRef, jobject);
    JNI_FUNCTION(22, void, DeleteGlobalRef, jobject);
    JNI_FUNCTION(23, void, DeleteLocalRef, jobject);
    JNI_FUNCTION(28, jobject, NewObject, jclass, jmethodID, ...);
    JNI_FUNCTION(31, jclass, GetObjectClass, jobject);
    JNI_FUNCTION(33, jmethodID, GetMethodID, jclass, const char *, const char *);
    JNI_FUNCTION(34, jobject, CallObjectMethod, jobject, jmethodID, ...);
    JNI_FUNCTION(61, void, CallVoidMethod, jobject, jmethodID, ...);
    JNI_FUNCTION(94, jfieldID, GetFieldID, jclass, const char *, const char *);
    JNI_FUNCTION(95, jobject, GetObjectField, jobject, jfieldID);
    JNI_FUNCTION(100, jint, GetIntField, jobject, jfieldID);
    JNI_FUNCTION(101, jlong, GetLongField, jobject, jfieldID);
    JNI_FUNCTION(109, void, SetIntField, jobject, jfieldID, jint);
    JNI_FUNCTION(113, jmethodID, GetStaticMethodID, jclass, const char *, const char *);
    JNI_FUNCTION(114, jobject, CallStaticObjectMethod, jclass, jmethodID, ...);
    JNI_FUNCTION(116, jobject, CallStaticObjectMethodA, jclass, jmethodID, const jvalue *);
    JNI_FUNCTION(129, jint, CallStaticIntMethod, jclass, jmethodID, ...);
    JNI_FUNCTION(134, jlong, CallStaticLongMethodA, jclass, jmethodID, const jvalue *);
    JNI_FUNCTION(141, void, CallStaticVoidMethod, jclass, jmethodID, ...);
    JNI_FUNCTION(144, jfieldID, GetStaticFieldID, jclass, const char *, const char *);
    JNI_FUNCTION(145, jobject, GetStaticObjectField, jclass, jfieldID);
    JNI_FUNCTION(150, jint, GetStaticIntField, jclass, jfieldID);
    JNI_FUNCTION(159, void, SetStaticIntField, jclass, jfieldID, jint);
    JNI_FUNCTION(167, jstring, NewStringUTF, const char *);
    JNI_FUNCTION(169, const char *, GetStringUTFChars, jstring, jboolean *);
    JNI_FUNCTION(170, void, ReleaseStringUTFChars, jstring, const char *);
    JNI_FUNCTION(171, jsize, GetArrayLength, jarray);
    JNI_FUNCTION(173, jobject, GetObjectArrayElement, jobjectArray, jsize);
    JNI_FUNCTION(176, jbyteArray, NewByteArray, jsize);
    JNI_FUNCTION(177, jcharArray, NewCharArray, jsize);
    JNI_FUNCTION(178, jshortArray, NewShortArray, jsize);
    JNI_FUNCTION(179, jintArray, NewIntArray, jsize);
    JNI_FUNCTION(180, jlongArray, NewLongArray, jsize);
    JNI_FUNCTION(200, void, GetByteArrayRegion, jbyteArray, jsize, jsize, jbyte *);
    JNI_FUNCTION(203, void, GetIntArrayRegion, jintArray, jsize, jsize, jint *);
    JNI_FUNCTION(208, void, SetByteArrayRegion, jbyteArray, jsize, jsize, const jbyte *);
    JNI_FUNCTION(222, void *, GetPrimitiveArrayCritical, jarray, jboolean *);
    JNI_FUNCTION(223, void, ReleasePrimitiveArrayCritical, jarray, void *, jint);
    JNI_FUNCTION(228, jboolean, ExceptionCheck);
    JNI_FUNCTION(229, jobject, NewDirectByteBuffer, void *, jlong);
    JNI_FUNCTION(230, void *, GetDirectBufferAddress, jobject);
};

typedef const union vm_functions *JavaVM;
union vm_functions {
    TABLE_SLOT(3, jint, DestroyJavaVM, JavaVM *);
    TABLE_SLOT(6, jint, GetEnv, JavaVM *, void **, jint);
};

typedef struct { char *optionString; void *extraInfo; } JavaVMOption;
typedef struct { jint version, nOptions; JavaVMOption *options; jboolean ignoreUnrecognized; } JavaVMInitArgs;

JNIEXPORT jint JNI_CreateJavaVM(JavaVM **vm, void **env, void *arguments);
