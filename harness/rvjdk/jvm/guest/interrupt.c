/* The kernel suite's signals: the native methods of rvjdk.Interrupted. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "fail.h"
#include "stubs.h"
#include "vectors.h"

enum { PERIOD_NANOSECONDS = 2 * 1000 * 1000 };

static void on_signal(int, siginfo_t *, void *context) {
    int saved = errno;
    struct stub *stub = stub_at(((ucontext_t *)context)->uc_mcontext.__gregs[REG_PC]);
    if (stub == NULL) return;
    __atomic_fetch_add(&stub->interruptions, 1, __ATOMIC_RELAXED);
    if (can_use_vectors()) {
        __asm__ volatile(".option push\n .option arch, +v\n vsetvli t0, zero, e8, m8, ta, ma\n"
                         "vid.v v0\n vid.v v8\n vid.v v16\n vid.v v24\n .option pop" ::: "t0");
    }
    /* Another thread now runs the same stub while this one is in the middle of it. */
    sched_yield();
    errno = saved;
}

JNIEXPORT jlong JNICALL Java_rvjdk_Interrupted_startSignals(JNIEnv *, jclass) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN + 2};
    event._sigev_un._tid = gettid();
    struct itimerspec period = {{0, PERIOD_NANOSECONDS}, {0, PERIOD_NANOSECONDS}};
    timer_t timer;
    if (sigaction(event.sigev_signo, &action, NULL) != 0 || timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &period, NULL) != 0) {
        give_up("cannot start the signals");
    }
    return (jlong)timer;
}

JNIEXPORT void JNICALL Java_rvjdk_Interrupted_stopSignals(JNIEnv *, jclass, jlong timer) {
    timer_delete((timer_t)timer);
}

JNIEXPORT jint JNICALL Java_rvjdk_Interrupted_signalsInside(JNIEnv *env, jclass, jstring name) {
    const char *text = (*env)->GetStringUTFChars(env, name, NULL);
    const struct stub *stub = find_stub(text);
    (*env)->ReleaseStringUTFChars(env, name, text);
    if (stub == NULL) give_up("a stub that the JVM had at first is now missing");
    return stub->interruptions;
}
