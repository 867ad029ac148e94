/* Each line has a start and a size in hex, and a name. jvm/misaligned.py reads the file. */
#include "codemap.h"

#include <fcntl.h>
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

#include "fail.h"

static int out;

static void JNICALL on_blob(jvmtiEnv *, const char *name, const void *address, jint size) {
    dprintf(out, "%lx %x %s\n", (unsigned long)address, (unsigned)size, name);
}

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *address, jint,
                              const jvmtiAddrLocationMap *, const void *) {
    jclass owner;
    char *name, *type;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &owner) != JVMTI_ERROR_NONE ||
        (*jvmti)->GetClassSignature(jvmti, owner, &type, NULL) != JVMTI_ERROR_NONE ||
        (*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL) != JVMTI_ERROR_NONE) {
        return;
    }
    dprintf(out, "%lx %x %.*s::%s\n", (unsigned long)address, (unsigned)size, (int)strlen(type) - 2, type + 1, name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)type);
}

/* HotSpot reports a method some time after it has compiled it, which may be never. */
static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *) {
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

void start_code_map(JavaVM *vm, const char *path) {
    jvmtiEnv *jvmti;
    char *value;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) give_up("this JVM has no JVMTI");
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.codemap", &value) != JVMTI_ERROR_NONE) return;
    if ((out = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)) < 0) give_up("cannot write code.txt");
    const jvmtiCapabilities wanted = {.can_generate_compiled_method_load_events = 1};
    (*jvmti)->AddCapabilities(jvmti, &wanted);
    jvmtiEventCallbacks callbacks = {.DynamicCodeGenerated = on_blob, .CompiledMethodLoad = on_method, .VMDeath = on_vm_death};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    const jvmtiEvent events[] = {JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_VM_DEATH};
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    }
}
