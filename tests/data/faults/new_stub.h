/* Gives a live JVM a stub that its C2 calls and its RISC-V port does not generate. The stub goes into the code cache,
   and HotSpot lists it as it does its own. The including agent defines `generate_stubs`. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A section for each, so that the linker marks its end. One that calls nothing and reads no constants can be copied. */
#define STUB(type, name) extern const char __start_##name[], __stop_##name[]; __attribute__((section(#name), used)) static type name##_code

static void generate_stubs(void);

static Dl_info libjvm;
static const char *file;

/* HotSpot exports none of what is needed here, but Debian leaves it its symbols. */
static uintptr_t find(const char *name) {
    const Elf64_Shdr *sections = (const void *)(file + ((const Elf64_Ehdr *)file)->e_shoff), *table = sections;
    while (table->sh_type != SHT_SYMTAB) table++;
    const Elf64_Sym *symbols = (const void *)(file + table->sh_offset);
    const char *strings = file + sections[table->sh_link].sh_offset;
    const char *spelling = memmem(strings, sections[table->sh_link].sh_size, name, strlen(name) + 1);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (strings + symbols[i].st_name == spelling) return (uintptr_t)libjvm.dli_fbase + symbols[i].st_value;
    }
    abort();
}

/* A StubCodeDesc, as its constructor in libjvm.so fills it. */
struct description {
    struct description *next;
    const char *group, *name, *begin, *end;
    long rest[2];
};

/* `field` is the symbol of its entry in StubRoutines. */
static void plant(const char *name, const char *field, const char *start, const char *end) {
    enum { BLOB_HEADER = 256 };
    size_t size = (size_t)(end - start);
    char *(*create_blob)(const char *, unsigned) = (void *)find("_ZN10BufferBlob6createEPKcj");
    char *code = create_blob("StubRoutines (planted)", (unsigned)size + BLOB_HEADER) + BLOB_HEADER;
    memcpy(code, start, size);
    __builtin___clear_cache(code, code + size);
    *(char **)find(field) = code;
    struct description **list = (void *)find("_ZN12StubCodeDesc5_listE"), *own = malloc(sizeof *own);
    *own = (struct description){.next = *list, .name = name, .begin = code, .end = code + size};
    *list = own;
    void (*post)(const char *, const void *, const void *) = (void *)find("_ZN11JvmtiExport27post_dynamic_code_generatedEPKcPKvS3_");
    post(name, code, code + size);
}

static void *find_flag(const char *name) {
    void *(*in_hotspot)(const char *, size_t, bool, bool) = (void *)find("_ZN7JVMFlag9find_flagEPKcmbb");
    return in_hotspot(name, strlen(name), true, true);
}

/* As a port would: the flag is on unless the user turns it off. Returns whether it is on. */
static bool turn_on_by_default(const char *name) {
    struct { bool *is_on; void *name; int origin; } *flag = find_flag(name);
    return *flag->is_on |= (flag->origin & 15) == 0;
}

static void JNICALL on_code(jvmtiEnv *, const char *name, const void *, jint) {
    static bool is_done;
    if (is_done || strstr(name, "catch_exception") == NULL) return;
    is_done = true;
    generate_stubs();
}

/* For Agent_OnLoad to return. */
static jint generate_stubs_at_start(JavaVM *vm) {
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK || dladdr(*jvmti, &libjvm) == 0) return JNI_ERR;
    int descriptor = open(libjvm.dli_fname, O_RDONLY | O_CLOEXEC);
    file = mmap(NULL, (size_t)lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file == MAP_FAILED) return JNI_ERR;
    jvmtiEventCallbacks callbacks = {.DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    return JNI_OK;
}
