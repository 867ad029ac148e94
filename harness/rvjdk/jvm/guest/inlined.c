#include "inlined.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fail.h"
#include "far.h"
#include "pages.h"

struct caller {
    jclass owner;
    jmethodID method;
    char kinds[9]; /* of the arguments: I, J or [ */
    bool allocates;
    jboolean may_use_vectors; /* read before any trap is in its code */
};

static jclass inlining;
static jobject heap_array;
static const uint8_t *heap_array_place;
static uint8_t *far_header;
static bool has_far_end;
static jmethodID compiling;
static struct stub compiled;
static jint deoptimisations;

/* GDB's scripts have a breakpoint here. */
JNIEXPORT __attribute__((noipa)) void rvjdk_compiled(const char *, const uint8_t *, size_t) {}

static void require_no_exception(JNIEnv *env) {
    if (!(*env)->ExceptionCheck(env)) return;
    (*env)->ExceptionDescribe(env);
    give_up("a caller of inlined code threw an exception");
}

void want_compiled_code(jvmtiEnv *jvmti) {
    char *names;
    const jvmtiCapabilities wanted = {.can_generate_compiled_method_load_events = 1};
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.inlined", &names) == JVMTI_ERROR_NONE) (*jvmti)->AddCapabilities(jvmti, &wanted);
}

void JNICALL note_compiled_method(jvmtiEnv *, jmethodID method, jint size, const void *address, jint,
                                  const jvmtiAddrLocationMap *, const void *) {
    if (method == compiling) compiled = (struct stub){.code = (uint8_t *)address, .size = (size_t)size};
}

static jint count_deoptimisations(JNIEnv *env) {
    return (*env)->CallStaticIntMethod(env, inlining, (*env)->GetStaticMethodID(env, inlining, "deoptimisations", "()I"));
}

/* Whether anything in its code looks like a vsetvli. */
static jboolean may_use_vectors(const struct stub *stub) {
    for (size_t at = 0; at + 4 <= stub->size; at += 2) {
        if ((stub->code[at] & 0x7f) == 0x57 && (stub->code[at + 1] & 0x70) == 0x70) return JNI_TRUE;
    }
    return JNI_FALSE;
}

static struct caller *describe(jvmtiEnv *jvmti, JNIEnv *env, jmethodID method) {
    struct caller *caller = calloc(1, sizeof *caller);
    char *types;
    if (caller == NULL || (*jvmti)->GetMethodDeclaringClass(jvmti, method, &caller->owner) != JVMTI_ERROR_NONE ||
        (*jvmti)->GetMethodName(jvmti, method, NULL, &types, NULL) != JVMTI_ERROR_NONE) {
        give_up("cannot describe a caller of inlined code");
    }
    caller->owner = (*env)->NewGlobalRef(env, caller->owner);
    caller->method = method;
    for (size_t n = 0; *++types != ')'; types += *types == '[') caller->kinds[n++] = *types;
    caller->allocates = types[1] != 'J';
    caller->may_use_vectors = may_use_vectors(&compiled);
    return caller;
}

static void compile_caller(jvmtiEnv *jvmti, JNIEnv *env, char *name) {
    const char *type = "(Ljava/lang/String;)Ljava/lang/reflect/Method;";
    jmethodID compile = (*env)->GetStaticMethodID(env, inlining, "compile", type);
    jobject method = (*env)->CallStaticObjectMethod(env, inlining, compile, (*env)->NewStringUTF(env, name));
    require_no_exception(env);
    compiling = (*env)->FromReflectedMethod(env, method);
    compiled.code = NULL;
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
    if (compiled.code == NULL) give_up("C2 did not compile a caller of inlined code");
    compiled.name = name;
    compiled.caller = describe(jvmti, env, compiling);
    add_stub(compiled);
    rvjdk_compiled(name, compiled.code, compiled.size);
}

void compile_callers(jvmtiEnv *jvmti, JNIEnv *env) {
    char *names, *rest;
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.inlined", &names) != JVMTI_ERROR_NONE) return;
    inlining = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "rvjdk/Inlining"));
    require_no_exception(env);
    for (char *name = strtok_r(names, ",", &rest); name != NULL; name = strtok_r(NULL, ",", &rest)) {
        (*env)->PushLocalFrame(env, 16);
        compile_caller(jvmti, env, name);
        (*env)->PopLocalFrame(env, NULL);
    }
    deoptimisations = count_deoptimisations(env);
}

static uint8_t *elements_of(JNIEnv *env, jobject array) {
    uint8_t *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, JNI_ABORT);
    return elements;
}

uint8_t *memory_in_heap(JNIEnv *env, size_t size) {
    heap_array = (*env)->NewGlobalRef(env, (*env)->NewByteArray(env, (jsize)(size + HOST_PAGE + FAR_START_SIZE)));
    require_no_exception(env);
    heap_array_place = elements_of(env, heap_array);
    uint8_t *start = (uint8_t *)(((uintptr_t)heap_array_place + HOST_PAGE - 1) & -(uintptr_t)HOST_PAGE);
    far_header = start + size;
    has_far_end = map_far_end(far_header);
    return start;
}

uint8_t *far_memory(bool *has_end) {
    *has_end = has_far_end;
    return far_header;
}

jclass class_of_caller(const struct stub *stub) { return stub->caller->owner; }

jsize compile_other_callers(JNIEnv *env, const struct stub *stub, jmethodID *methods) {
    (*env)->PushLocalFrame(env, 16);
    const char *type = "(Ljava/lang/Class;Z)[Ljava/lang/reflect/Method;";
    jmethodID compile = (*env)->GetStaticMethodID(env, inlining, "compileOthers", type);
    jobjectArray others = (*env)->CallStaticObjectMethod(env, inlining, compile, stub->caller->owner, stub->caller->may_use_vectors);
    require_no_exception(env);
    jsize count = (*env)->GetArrayLength(env, others);
    for (jsize i = 0; i < count; i++) methods[i] = (*env)->FromReflectedMethod(env, (*env)->GetObjectArrayElement(env, others, i));
    (*env)->PopLocalFrame(env, NULL);
    if (elements_of(env, heap_array) != heap_array_place) give_up("the garbage collector moved the test's arrays");
    return count;
}

void note_deoptimisations(JNIEnv *env, const struct stub *stub) {
    if (elements_of(env, heap_array) != heap_array_place) give_up("the garbage collector moved the test's arrays");
    jint before = deoptimisations;
    deoptimisations = count_deoptimisations(env);
    if (deoptimisations == before) dprintf(STDOUT_FILENO, "rvjdk: stayed in C2's code for %s\n", stub->name);
}

static uint64_t exported(const char *name) {
    const uint64_t *value = dlsym(RTLD_DEFAULT, name);
    if (value == NULL) give_up("this JVM does not describe its structures");
    return *value;
}

/* From the table that HotSpot keeps for its serviceability agent. */
static size_t offset_of(const char *type, const char *field) {
    for (uint64_t row = exported("gHotSpotVMStructs");; row += exported("gHotSpotVMStructEntryArrayStride")) {
        const char *its_type = *(const char **)(row + exported("gHotSpotVMStructEntryTypeNameOffset"));
        if (its_type == NULL) give_up("this JVM does not say where a thread allocates");
        if (strcmp(its_type, type) == 0 &&
            strcmp(*(const char **)(row + exported("gHotSpotVMStructEntryFieldNameOffset")), field) == 0) {
            return *(const uint64_t *)(row + exported("gHotSpotVMStructEntryOffsetOffset"));
        }
    }
}

/* Exchanges these with the start, top and end of the buffer from which this thread allocates. */
static void swap_allocation_buffer(JNIEnv *env, uint8_t *limits[3]) {
    static uint8_t **fields[3];
    if (fields[0] == NULL) {
        jclass threads = (*env)->FindClass(env, "java/lang/Thread");
        jmethodID current = (*env)->GetStaticMethodID(env, threads, "currentThread", "()Ljava/lang/Thread;");
        jobject thread = (*env)->CallStaticObjectMethod(env, threads, current);
        require_no_exception(env);
        size_t buffer = (size_t)(*env)->GetLongField(env, thread, (*env)->GetFieldID(env, threads, "eetop", "J"));
        buffer += offset_of("Thread", "_tlab");
        const char *const names[] = {"_start", "_top", "_end"};
        for (int i = 0; i < 3; i++) fields[i] = (uint8_t **)(buffer + offset_of("ThreadLocalAllocBuffer", names[i]));
    }
    for (int i = 0; i < 3; i++) {
        uint8_t *other = *fields[i];
        *fields[i] = limits[i];
        limits[i] = other;
    }
}

bool allocates(const struct stub *stub) { return stub->caller != NULL && stub->caller->allocates; }

struct call_result call_inlined(JNIEnv *env, const struct stub *stub, const uint64_t *arguments, const uint8_t *poison,
                                size_t bytes_of_work, uint8_t *allocated, size_t allocated_size) {
    return call_method(env, stub, NULL, arguments, poison, bytes_of_work, allocated, allocated_size);
}

struct call_result call_method(JNIEnv *env, const struct stub *stub, jmethodID method, const uint64_t *arguments,
                               const uint8_t *poison, size_t bytes_of_work, uint8_t *allocated, size_t allocated_size) {
    const struct caller *caller = stub->caller;
    if (method == NULL) method = caller->method;
    jvalue values[8];
    /* In HotSpot a local reference points at the object's address. */
    for (int i = 0; caller->kinds[i] != '\0'; i++) values[i].j = caller->kinds[i] == '[' ? (jlong)&arguments[i] : (jlong)arguments[i];
    uint8_t *limits[3] = {allocated, allocated, allocated + allocated_size + 16};
    uint64_t value = 0;
    if (caller->allocates) swap_allocation_buffer(env, limits);
    begin_java_call(poison, bytes_of_work);
    jobject array = caller->allocates ? (*env)->CallStaticObjectMethodA(env, caller->owner, method, values) : NULL;
    if (!caller->allocates) value = (uint64_t)(*env)->CallStaticLongMethodA(env, caller->owner, method, values);
    struct call_result result = end_java_call();
    if (caller->allocates) swap_allocation_buffer(env, limits);
    require_no_exception(env);
    if (caller->allocates && *(uint8_t **)array != allocated) give_up("C2's code does not allocate from the thread's buffer");
    (*env)->DeleteLocalRef(env, array);
    result.value = value;
    return result;
}
