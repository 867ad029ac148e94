/* Plants wrong table entries in a live JVM. Its options have commas between them. Each is HEX:DISTANCE:BYTE, which
   finds those bytes in libjvm's constants, and changes the byte that lies so far from their start. */
#include <jvmti.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *, char *options, void *) {
    for (char *item = strtok(strdup(options), ","); item != NULL; item = strtok(NULL, ",")) {
        if (dl_iterate_phdr(change_constant, item) != 1) return JNI_ERR;
    }
    return JNI_OK;
}
