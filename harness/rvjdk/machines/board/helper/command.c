/* Runs one command on the host's streams, and leaves none of its processes behind. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helper.h"

static void kill_children(void) {
    glob_t found;
    if (glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &found) != 0) return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char line[512] = "";
        int file = open(found.gl_pathv[i], O_RDONLY), parent;
        /* The name, in parentheses, may hold any character. */
        const char *rest = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
        if (rest != NULL && sscanf(rest, ") %*c %d", &parent) == 1 && parent == getpid()) kill(atoi(line), SIGKILL);
        close(file);
    }
    globfree(&found);
}

/* The children of each one that dies become this process's own. */
void end_descendants(void) {
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended > 0) continue;
        kill_children();
        usleep(10000);
    }
}

static _Noreturn void cannot_start(const char *what, const char *subject) {
    dprintf(STDERR_FILENO, "rvjdk's helper on the board cannot %s %s: %s\n", what, subject, strerror(errno));
    _exit(CANNOT_START);
}

/* The message has four lists: the folder, the cores, the environment and the arguments. */
static _Noreturn void become_command(void) {
    char *cursor = message, *folder = *take_list(&cursor);
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (char **core = take_list(&cursor); *core != NULL; core++) CPU_SET((size_t)atoi(*core), &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0) cannot_start("keep to", "its cores");
    if (chdir(folder) != 0) cannot_start("enter", folder);
    /* So that each JVM has the code that was probed, as under QEMU. Where it is refused, only addresses differ. */
    personality(ADDR_NO_RANDOMIZE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    environ = take_list(&cursor);
    char **arguments = take_list(&cursor);
    execvp(arguments[0], arguments);
    cannot_start("run", arguments[0]);
}

/* `streams` gets this side of its stdin, stdout and stderr. */
static pid_t start(int streams[3]) {
    int far[3];
    open_pipes(streams, far);
    pid_t child = fork();
    if (child < 0) fail("start", "a process");
    if (child == 0) {
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int i = 0; i < 3; i++) dup2(far[i], i);
        become_command();
    }
    for (int i = 0; i < 3; i++) close(far[i]);
    return child;
}

int run_command(void) {
    int streams[3], child_signals = watch_children();
    int status = relay(start(streams), streams, STDIN_FILENO, child_signals, quit_if_abandoned);
    end_descendants();
    drain(streams);
    return status;
}
