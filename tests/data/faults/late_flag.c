/* Makes a JVM whose flag is on for a stub that it did not generate. The option names a flag that is off. It is turned
   on once all stubs exist, which is before the JVM prints its flags or compiles anything. */
#include <dlfcn.h>
#include <jvmti.h>
#include <stdint.h>
#include <string.h>

static const char *flag;
static void *libjvm;

#define WORD(address) (*(uintptr_t *)(address))
#define EXPORTED(name) WORD(dlsym(libjvm, "gHotSpotVM" name))

/* A column of the row that HotSpot's table for debuggers has for a field of JVMFlag. */
static uintptr_t about(const char *field, uintptr_t column) {
    for (uintptr_t row = EXPORTED("Structs");; row += EXPORTED("StructEntryArrayStride")) {
        const char *type = (char *)WORD(row + EXPORTED("StructEntryTypeNameOffset"));
        const char *name = (char *)WORD(row + EXPORTED("StructEntryFieldNameOffset"));
        if (strcmp(type, "JVMFlag") == 0 && strcmp(name, field) == 0) return WORD(row + column);
    }
}

static void JNICALL on_code(jvmtiEnv *, const char *name, const void *, jint) {
    /* The adapters for method handles come last. */
    if (strstr(name, "invokeBasic") == NULL || flag == NULL) return;
    uintptr_t type = EXPORTED("Types"), offset = EXPORTED("StructEntryOffsetOffset");
    while (strcmp((char *)WORD(type + EXPORTED("TypeEntryTypeNameOffset")), "JVMFlag") != 0) {
        type += EXPORTED("TypeEntryArrayStride");
    }
    uintptr_t at = WORD(about("flags", EXPORTED("StructEntryAddressOffset"))), name_at = about("_name", offset);
    uintptr_t size = WORD(type + EXPORTED("TypeEntrySizeOffset"));
    while (strcmp((char *)WORD(at + name_at), flag) != 0) at += size;
    *(char *)WORD(at + about("_addr", offset)) = 1;
    flag = NULL;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    jvmtiEnv *jvmti;
    Dl_info library;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK || dladdr(*jvmti, &library) == 0) return JNI_ERR;
    flag = strdup(options);
    libjvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    jvmtiEventCallbacks callbacks = {.DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    return JNI_OK;
}
