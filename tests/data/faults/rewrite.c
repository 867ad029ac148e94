/* Gives a stub other code as soon as the JVM has generated it. The option is a part of its name, `:`, and a file. */
#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *name, *path;

static void JNICALL on_code(jvmtiEnv *, const char *blob, const void *address, jint size) {
    if (strstr(blob, name) == NULL) return;
    FILE *file = fopen(path, "r");
    if (file == NULL || fread((void *)address, 1, (size_t)size, file) == (size_t)size) abort();
    fclose(file);
    __builtin___clear_cache((char *)address, (char *)address + size);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    name = strtok(strdup(options), ":");
    path = strtok(NULL, "");
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
    jvmtiEventCallbacks callbacks = {.DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    return JNI_OK;
}
