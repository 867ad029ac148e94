/* Plants wrong table entries in a live JVM, and stubs with tables of their own. Its options, with commas between them:
     HEX:DISTANCE:BYTE   finds those bytes in libjvm's constants, and changes the byte that lies so far from their start
     NAME=FILE           writes the machine code in that file over a stub */
#include <jvmti.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    char blob[80];
    const char *file;
} replaced[8];
static size_t replaced_count;

static int change_constant(struct dl_phdr_info *library, size_t, void *option) {
    if (strstr(library->dlpi_name, "libjvm.so") == NULL) return 0;
    unsigned char wanted[64];
    size_t size = 0;
    char *text = option;
    for (; *text != ':' && size < sizeof wanted; text += 2) sscanf(text, "%2hhx", &wanted[size++]);
    long distance = strtol(text + 1, &text, 0), value = strtol(text + 1, NULL, 0), page = sysconf(_SC_PAGESIZE);
    for (const Elf64_Phdr *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD) continue;
        char *found = memmem((char *)library->dlpi_addr + part->p_vaddr, part->p_filesz, wanted, size);
        if (found == NULL) continue;
        if (mprotect((void *)((long)(found + distance) / page * page), 1, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return 0;
        found[distance] = (char)value;
        return 1;
    }
    return 0;
}

static void JNICALL on_code(jvmtiEnv *, const char *name, const void *address, jint size) {
    for (size_t n = 0; n < replaced_count; n++) {
        if (strstr(name, replaced[n].blob) == NULL) continue;
        FILE *file = fopen(replaced[n].file, "rb");
        if (file == NULL || fread((void *)address, 1, (size_t)size, file) == (size_t)size) abort();
        fclose(file);
        __builtin___clear_cache((char *)address, (char *)address + size);
    }
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *, jthread) {
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    for (char *item = strtok(strdup(options), ","); item != NULL; item = strtok(NULL, ",")) {
        char *equals = strchr(item, '=');
        if (equals != NULL) {
            snprintf(replaced[replaced_count].blob, sizeof replaced->blob, "%.*s_stub", (int)(equals - item), item);
            replaced[replaced_count++].file = equals + 1;
        } else if (dl_iterate_phdr(change_constant, item) != 1) {
            return JNI_ERR;
        }
    }
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init, .DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return JNI_OK;
}
