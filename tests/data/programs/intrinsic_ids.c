/* Prints the number of each vmIntrinsic that HotSpot has given to a method of these classes, and ends the JVM.
   The option is the classes' names, separated by commas. The offsets come from HotSpot's tables for debuggers. */
#include <dlfcn.h>
#include <jvmti.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char *classes;
static void *libjvm;

#define WORD(address) (*(uintptr_t *)(address))
#define EXPORTED(name) WORD(dlsym(libjvm, "gHotSpotVM" name))

static uintptr_t about(const char *wanted_type, const char *field, uintptr_t column) {
    for (uintptr_t row = EXPORTED("Structs");; row += EXPORTED("StructEntryArrayStride")) {
        const char *type = (char *)WORD(row + EXPORTED("StructEntryTypeNameOffset"));
        const char *name = (char *)WORD(row + EXPORTED("StructEntryFieldNameOffset"));
        if (type == NULL) _exit(3);
        if (strcmp(type, wanted_type) == 0 && strcmp(name, field) == 0) return WORD(row + column);
    }
}

static void JNICALL on_vm_init(jvmtiEnv *, JNIEnv *env, jthread) {
    uintptr_t offset = EXPORTED("StructEntryOffsetOffset");
    int klass_at = *(int *)about("java_lang_Class", "_klass_offset", EXPORTED("StructEntryAddressOffset"));
    uintptr_t methods_at = about("InstanceKlass", "_methods", offset), id_at = about("Method", "_intrinsic_id", offset);
    /* The tables describe one kind of array of pointers, for all. */
    uintptr_t data_at = about("Array<Klass*>", "_data[0]", offset);
    for (char *name = strtok(classes, ","); name != NULL; name = strtok(NULL, ",")) {
        jclass mirror = (*env)->FindClass(env, name);
        if (mirror == NULL) {
            (*env)->ExceptionClear(env);
            printf("missing %s\n", name);
            continue;
        }
        uintptr_t methods = WORD(WORD(WORD(mirror) + klass_at) + methods_at);
        for (int i = 0; i < *(int *)methods; i++) {
            uint16_t id = *(uint16_t *)(WORD(methods + data_at + 8 * i) + id_at);
            if (id != 0) printf("intrinsic %s %d\n", name, id);
        }
    }
    fflush(stdout);
    _exit(0);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    jvmtiEnv *jvmti;
    Dl_info library;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK || dladdr(*jvmti, &library) == 0) return JNI_ERR;
    classes = strdup(options);
    libjvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return JNI_OK;
}
