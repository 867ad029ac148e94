// As much of JVMTI as rvjdk's C uses; see jni.h. The numbers are the specification's.
#pragma once

#include <jni.h>

enum { JVMTI_VERSION_1_2 = 0x30010200 };
typedef enum { JVMTI_ERROR_NONE = 0 } jvmtiError;
typedef enum { JVMTI_DISABLE = 0, JVMTI_ENABLE = 1 } jvmtiEventMode;
typedef enum {
    JVMTI_EVENT_VM_INIT = 50,
    JVMTI_EVENT_VM_DEATH = 51,
    JVMTI_EVENT_VM_START = 57,
    JVMTI_EVENT_COMPILED_METHOD_LOAD = 68,
    JVMTI_EVENT_DYNAMIC_CODE_GENERATED = 70,
} jvmtiEvent;

typedef jobject jthread;
typedef struct { const void *start_address; jlong location; } jvmtiAddrLocationMap;
typedef const union jvmti_functions *jvmtiEnv;

// The bits between have names, so that an initializer clears them.
typedef struct {
    unsigned bits_0_to_26 : 27, can_generate_compiled_method_load_events : 1, bits_28_to_31 : 4;
    unsigned bits_32_to_40 : 9, can_generate_early_vmstart : 1, bits_42_to_63 : 22;
    unsigned bits_64_to_127[2];
} jvmtiCapabilities;

// One for each event, from 50 on. The JVM takes the size as an argument, so the later ones can be left out.
typedef struct {
    void (*VMInit)(jvmtiEnv *, JNIEnv *, jthread);
    void (*VMDeath)(jvmtiEnv *, JNIEnv *);
    void *events_52_to_56[5];
    void (*VMStart)(jvmtiEnv *, JNIEnv *);
    void *events_58_to_67[10];
    void (*CompiledMethodLoad)(jvmtiEnv *, jmethodID, jint, const void *, jint, const jvmtiAddrLocationMap *, const void *);
    void *event_69;
    void (*DynamicCodeGenerated)(jvmtiEnv *, const char *, const void *, jint);
} jvmtiEventCallbacks;

#define JVMTI_FUNCTION(position, name, ...) TABLE_SLOT(position - 1, jvmtiError, name, jvmtiEnv *, __VA_ARGS__)
union jvmti_functions {
    JVMTI_FUNCTION(2, SetEventNotificationMode, jvmtiEventMode, jvmtiEvent, jthread, ...);
    JVMTI_FUNCTION(47, Deallocate, unsigned char *);
    JVMTI_FUNCTION(48, GetClassSignature, jclass, char **, char **);
    JVMTI_FUNCTION(64, GetMethodName, jmethodID, char **, char **, char **);
    JVMTI_FUNCTION(65, GetMethodDeclaringClass, jmethodID, jclass *);
    JVMTI_FUNCTION(122, SetEventCallbacks, const jvmtiEventCallbacks *, jint);
    JVMTI_FUNCTION(123, GenerateEvents, jvmtiEvent);
    JVMTI_FUNCTION(131, GetSystemProperty, const char *, char **);
    JVMTI_FUNCTION(142, AddCapabilities, const jvmtiCapabilities *);
};

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved);
