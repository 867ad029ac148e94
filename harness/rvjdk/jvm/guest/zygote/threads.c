#include "threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../fail.h"

enum { MOST_THREADS = 1024, MOST_MILLISECONDS = 10000 };

static pid_t first_threads[MOST_THREADS];
static size_t first_thread_count;

/* Without malloc, whose lock an ended thread may hold. */
static size_t list_threads(pid_t *threads) {
    static _Alignas(struct dirent64) char entries[MOST_THREADS * offsetof(struct dirent64, d_name)];
    int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    ssize_t size = getdents64(folder, entries, sizeof entries);
    if (size <= 0) give_up("cannot list the threads");
    close(folder);
    size_t count = 0;
    for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen) {
        if ((threads[count] = atoi(((struct dirent64 *)at)->d_name)) > 0) count++;
    }
    return count;
}

void note_threads(void) { first_thread_count = list_threads(first_threads); }

static void end_thread(int) { syscall(SYS_exit, 0); }

void end_later_threads(void) {
    static pid_t threads[MOST_THREADS];
    struct sigaction before;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = end_thread}, &before);
    for (size_t count, waited = 0; (count = list_threads(threads)) > first_thread_count; waited++) {
        if (waited == MOST_MILLISECONDS) give_up("a thread of the JVM does not end");
        for (size_t i = 0; i < count; i++) {
            bool is_first = false;
            for (size_t j = 0; j < first_thread_count; j++) is_first |= threads[i] == first_threads[j];
            if (!is_first) tgkill(getpid(), threads[i], SIGUSR1);
        }
        usleep(1000);
    }
    sigaction(SIGUSR1, &before, NULL);
}
