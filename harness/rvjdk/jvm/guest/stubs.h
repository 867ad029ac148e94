#ifndef RVJDK_STUBS_H
#define RVJDK_STUBS_H

#include <jvmti.h>
#include <stddef.h>
#include <stdint.h>

/* Code that HotSpot generated, by the name that this JDK gives it. Its entry need not be its start. */
struct stub {
    char *name;
    uint8_t *code;
    size_t size;
    uintptr_t lowest_pointer; /* of those in libjvm.so that lead into it, or 0 */
    int interruptions;
    const struct caller *caller; /* for a Java method that C2 compiled with an intrinsic in it */
};

static inline uint32_t encoding_at(uintptr_t pc) {
    const uint16_t *halves = (const uint16_t *)pc;
    return (halves[0] & 3) == 3 ? halves[0] | (uint32_t)halves[1] << 16 : halves[0];
}

extern struct stub stubs[];
extern size_t stub_count;
extern const uint8_t *code_cache, *libjvm;

/* The callback for DynamicCodeGenerated. */
void JNICALL note_code(jvmtiEnv *, const char *name, const void *address, jint size);

/* Lists the crypto stubs, and those that the property rvjdk.stubs names. */
void list_stubs(jvmtiEnv *jvmti);

/* For a JVM that ends before it could list them: takes each stub as HotSpot generates it. */
void collect_stubs(jvmtiEnv *jvmti);

void add_stub(struct stub stub);
void write_stub_map(const char *path);
const struct stub *find_stub(const char *name);
struct stub *stub_at(uintptr_t address);

/* By the rule of jvm/stubmap.py, once the map is written. `field` is the place of the stub's own in libjvm.so, or 0. */
const void *entry_of(const struct stub *stub, uintptr_t field);

#endif
