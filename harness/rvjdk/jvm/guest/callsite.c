/* The host has judged the first call. Each repetition must only give the same outcome. */
#include "callsite.h"

#include <stdlib.h>
#include <string.h>

#include "arrays.h"
#include "call.h"
#include "fail.h"
#include "far.h"
#include "inlined.h"

enum { MOST_CALLS = 64, MOST_ARRAYS = 2, MOST_CALLERS = 4, LARGEST_ARRAY = 6 << 20 };

/* A row of the caller's INDICES, which kit/inlined.py writes. `numbers` has a bit for each argument that is an index. */
struct index {
    jint array, type, element_size, unit, numbers, is_result;
};

static struct {
    uint64_t arguments[8], value;
} calls[MOST_CALLS];
static int call_count;
static struct {
    const struct stub *stub;
    jmethodID callers[MOST_CALLERS];
    jsize caller_count, index_count;
    struct index indices[MOST_ARRAYS];
} current;
static const struct passed_array *arrays;
static int array_count;
static uint8_t *outcomes[MOST_ARRAYS];

void remember_call(const uint64_t *arguments, uint64_t value) {
    memcpy(calls[call_count].arguments, arguments, sizeof calls->arguments);
    calls[call_count++].value = value;
}

static void prepare(JNIEnv *env, const struct stub *stub) {
    current.stub = stub;
    current.caller_count = compile_other_callers(env, stub, current.callers);
    jclass owner = class_of_caller(stub);
    jintArray table = (*env)->GetStaticObjectField(env, owner, (*env)->GetStaticFieldID(env, owner, "INDICES", "[I"));
    jsize numbers = (*env)->GetArrayLength(env, table);
    (*env)->GetIntArrayRegion(env, table, 0, numbers, (jint *)current.indices);
    current.index_count = numbers / (jsize)(sizeof(struct index) / sizeof(jint));
    for (int i = 0; i < MOST_ARRAYS; i++) {
        if (outcomes[i] == NULL && (outcomes[i] = malloc(LARGEST_ARRAY)) == NULL) give_up("out of memory");
    }
}

static uint64_t take_lost(JNIEnv *env) {
    static jclass live;
    static jfieldID lost;
    if (live == NULL) {
        live = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "rvjdk/Live"));
        lost = (*env)->GetStaticFieldID(env, live, "lost", "I");
    }
    jint bits = (*env)->GetStaticIntField(env, live, lost);
    if (bits != 0) (*env)->SetStaticIntField(env, live, lost, 0);
    return (uint64_t)bits;
}

/* The arrays get their first contents again. A NULL `method` is the first caller. */
static struct call_result call_again(JNIEnv *env, jmethodID method, const uint64_t *arguments, const uint8_t *poison) {
    size_t work = 0;
    for (int i = 0; i < array_count; i++) {
        memcpy(arrays[i].start, arrays[i].original, arrays[i].size);
        work += 2 * arrays[i].size;
    }
    return call_method(env, current.stub, method, arguments, poison, work, arrays[0].start, arrays[0].size);
}

static bool has_same_elements(int i, const uint8_t *elements) {
    return memcmp(elements, outcomes[i] + arrays[i].header, arrays[i].size - arrays[i].header) == 0;
}

static uint64_t repeat_from(JNIEnv *env, jmethodID method, int call, const uint8_t *poison) {
    struct call_result result = call_again(env, method, calls[call].arguments, poison);
    bool is_same = result.signal == 0 && result.value == calls[call].value;
    for (int i = 0; i < array_count; i++) is_same &= has_same_elements(i, arrays[i].start + arrays[i].header);
    uint64_t lost = take_lost(env);
    return lost != 0 || is_same ? lost : OTHER_OUTCOME;
}

/* In bytes, and a multiple of 8, so that the elements keep their alignment. Only wide elements get beyond 2 GiB. */
static int64_t far_distance(unsigned choice, const struct index *index, bool has_end) {
    static const int bits[] = {8, 11, 12, 15, 16, 20};
    int64_t highest = index->element_size > 1 ? (1L << 31) + 8 : FAR_END_FROM + (64 << 10);
    if (choice < sizeof bits / sizeof *bits) return (int64_t)index->unit << bits[choice];
    return choice % 2 == 0 || !has_end ? 1 << 24 : highest;
}

/* One array's elements move to the far end of a longer one. Which, and how far, follows from the case alone. */
static uint64_t repeat_far_out(JNIEnv *env, const uint8_t *poison) {
    uint64_t arguments[8];
    memcpy(arguments, calls[0].arguments, sizeof arguments);
    unsigned choice = poison[0] + (unsigned)arrays[0].size;
    const struct index *index = &current.indices[choice / 8 % (unsigned)current.index_count];
    int moved = arguments[index->array] == (uintptr_t)arrays[0].start ? 0 : 1;
    const struct passed_array *array = &arrays[moved];
    bool has_end;
    uint8_t *header = far_memory(&has_end);
    int64_t distance = far_distance(choice % 8, index, has_end), size = (int64_t)(array->size - array->header);
    if (size > FAR_START_SIZE - (1 << 24) - 64) return 0;

    uint8_t *elements = header + array->header + distance;
    write_array_header(env, (char)index->type, (int32_t)((distance + size) / index->element_size), header);
    memcpy(elements, array->original + array->header, (size_t)size);
    arguments[index->array] = (uintptr_t)header;
    uint64_t shift = (uint64_t)(distance / index->unit), value = calls[0].value;
    for (int i = 0; i < 8; i++) arguments[i] += index->numbers >> i & 1 ? shift : 0;
    if (index->is_result && (int64_t)value >= 0) value += shift;

    struct call_result result = call_again(env, NULL, arguments, poison);
    bool is_same = result.signal == 0 && result.value == value;
    for (int i = 0; i < array_count; i++) is_same &= has_same_elements(i, i == moved ? elements : arrays[i].start + arrays[i].header);
    memset(elements, 0, (size_t)size);
    return is_same ? 0 : shift << FAR_SHIFT;
}

uint64_t repeat_calls(JNIEnv *env, const struct stub *stub, const struct passed_array *given, int count, const uint8_t *poison) {
    if (current.stub != stub) prepare(env, stub);
    arrays = given;
    array_count = count;
    for (int i = 0; i < count; i++) memcpy(outcomes[i], arrays[i].start, arrays[i].size);
    /* They make the first call's misaligned accesses again, which must not be logged as new ones. */
    start_noting_misaligned();
    uint64_t found = 0;
    /* After the first finding, the later callers are more likely to crash than to say more. */
    for (int call = 0; call < call_count; call++) {
        for (int i = 0; i < current.caller_count && found == 0; i++) found = repeat_from(env, current.callers[i], call, poison);
    }
    if (call_count == 1 && current.index_count > 0) found |= repeat_far_out(env, poison);
    stop_noting_misaligned(&(const struct misaligned_access *){NULL});
    for (int i = 0; i < count; i++) memcpy(arrays[i].start, outcomes[i], arrays[i].size);
    call_count = 0;
    return found;
}
