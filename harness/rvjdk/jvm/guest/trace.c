/* Marks places in the trace. It has the native methods of rvjdk.Trace. */
#include "trace.h"

#include <sched.h>
#include <sys/mman.h>

#include "blobs.h"
#include "fail.h"
#include "pages.h"
#include "stubs.h"
#include "traps.h"

enum { MARKER_STEP = 64 << 20, MARKER_TRIES = 63 };

/* A page inside the range that is logged, which reaches from the code cache away from libjvm.so. */
static uint32_t *map_marker(void) {
    intptr_t step = libjvm > code_cache ? -MARKER_STEP : MARKER_STEP;
    for (intptr_t n = 1; n < MARKER_TRIES; n++) {
        void *wanted = (void *)(((intptr_t)code_cache & -HOST_PAGE) + n * step);
        void *page = mmap(wanted, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == wanted) return page;
        munmap(page, PAGE);
    }
    give_up("cannot map the trace marker");
}

void open_trace_window(unsigned number) {
    static uint32_t *marker;
    if (uses_traps()) {
        clear_traps(number);
        return trap_all_entries();
    }
    for (size_t i = 0; i < stub_count; i++) forget_translations(stubs[i].code, stubs[i].size);
    touch_blobs();
    if (marker == NULL) marker = map_marker();
    run_marker(marker, number);
}

JNIEXPORT void JNICALL Java_rvjdk_Trace_open(JNIEnv *, jclass, jint number) {
    open_trace_window((unsigned)number);
}

JNIEXPORT void JNICALL Java_rvjdk_Trace_mark(JNIEnv *, jclass) {
    __asm__ volatile("lui zero, 0xabcdf");
}

JNIEXPORT void JNICALL Java_rvjdk_Trace_startRecording(JNIEnv *, jclass) {
    __asm__ volatile("lui zero, 0xabce0");
}

/* The guest has one CPU, so real-time priority keeps the JVM's other threads out of a measurement. */
JNIEXPORT void JNICALL Java_rvjdk_Trace_runAlone(JNIEnv *, jclass) {
    const struct sched_param lowest = {.sched_priority = 1};
    if (sched_setscheduler(0, SCHED_FIFO, &lowest) != 0) give_up("cannot get real-time priority");
}
