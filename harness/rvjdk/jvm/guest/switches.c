/* Reads boolean flags through the tables that HotSpot exports for debuggers. -XX:+PrintFlagsFinal, which sorts and
   formats all flags, would be a quarter of an early probe. */
#include "switches.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "fail.h"

static char *wanted;
static void *libjvm_handle;

void want_switches(jvmtiEnv *jvmti) {
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.switches", &wanted) != JVMTI_ERROR_NONE) wanted = NULL;
}

static uintptr_t word_at(uintptr_t address) { return *(const uintptr_t *)address; }

static uintptr_t exported(const char *table, const char *suffix) {
    char name[80];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, suffix);
    const void *symbol = dlsym(libjvm_handle, name);
    if (symbol == NULL) give_up("this JVM does not export its tables for debuggers");
    return word_at((uintptr_t)symbol);
}

/* One column of JVMFlag's row in the table of types, or of the row of one of its fields in the table of structs. */
static uintptr_t about_flags(const char *field, const char *column) {
    const char *table = field != NULL ? "Struct" : "Type";
    uintptr_t stride = exported(table, "EntryArrayStride"), type = exported(table, "EntryTypeNameOffset");
    for (uintptr_t row = exported(table, "s"); word_at(row + type) != 0; row += stride) {
        if (strcmp((const char *)word_at(row + type), "JVMFlag") != 0) continue;
        if (field == NULL || strcmp((const char *)word_at(row + exported(table, "EntryFieldNameOffset")), field) == 0) {
            return word_at(row + exported(table, column));
        }
    }
    give_up("this JVM does not describe its flags");
}

void write_switches(const char *libjvm_file, FILE *out) {
    if (wanted == NULL) return;
    if ((libjvm_handle = dlopen(libjvm_file, RTLD_LAZY | RTLD_NOLOAD)) == NULL) give_up("cannot open libjvm.so");
    uintptr_t size = about_flags(NULL, "EntrySizeOffset"), count = word_at(about_flags("numFlags", "EntryAddressOffset"));
    uintptr_t name_at = about_flags("_name", "EntryOffsetOffset"), value_at = about_flags("_addr", "EntryOffsetOffset");
    for (uintptr_t flag = word_at(about_flags("flags", "EntryAddressOffset")); count-- > 0; flag += size) {
        const char *name = (const char *)word_at(flag + name_at);
        for (const char *at = name != NULL ? strstr(wanted, name) : NULL; at != NULL; at = strstr(at + 1, name)) {
            if (at[-1] != ',' || at[strlen(name)] != ',') continue;
            fprintf(out, "switch %s %s\n", name, *(const bool *)word_at(flag + value_at) ? "true" : "false");
        }
    }
}
