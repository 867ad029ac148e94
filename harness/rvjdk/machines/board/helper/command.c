/* Runs one command on the host's streams, and leaves none of its processes behind. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helper.h"

/* The status that the host reads as "the harness failed". */
enum { CANNOT_START = 97 };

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

/* Its length in decimal, then that many words. */
static char **take_list(char **cursor) {
    size_t count = strtoul(take_word(cursor), NULL, 10);
    char **list = calloc(count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++) list[i] = take_word(cursor);
    return list;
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
    for (int i = 0, ends[2]; i < 3; i++) {
        if (pipe2(ends, O_CLOEXEC) != 0) fail("open", "a pipe");
        far[i] = ends[i != 0];
        streams[i] = ends[i == 0];
    }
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

static void close_stream(int *stream) {
    close(*stream);
    *stream = -1;
}

static void forward_output(int streams[3], int number) {
    static char chunk[CHUNK];
    ssize_t size = read(streams[number], chunk, sizeof chunk);
    size > 0 ? send_message(number == 1 ? 'O' : 'E', chunk, (size_t)size) : close_stream(&streams[number]);
}

static int relay(pid_t child, int streams[3], int child_signals) {
    static char input[PIPE_BUF];
    for (size_t input_size = 0;;) {
        struct pollfd events[] = {
            {input_size > 0 ? streams[0] : -1, POLLOUT, 0}, {streams[1], POLLIN, 0}, {streams[2], POLLIN, 0},
            {STDIN_FILENO, POLLIN, 0}, {child_signals, POLLIN, 0},
        };
        poll(events, sizeof events / sizeof *events, 1000);
        if (events[0].revents) {
            if (write(streams[0], input, input_size) >= 0) send_message('A', NULL, 0);
            input_size = 0;
        }
        if (events[3].revents) {
            struct header header = receive_message();
            if (header.type == 'I' && header.size == 0) close_stream(&streams[0]);
            if (header.type == 'I' && header.size <= sizeof input) memcpy(input, message, input_size = header.size);
            if (header.type == 'K') kill(-child, message[0]);
        }
        quit_if_abandoned();
        for (int i = 1; i < 3; i++) {
            if (events[i].revents) forward_output(streams, i);
        }
        if (events[4].revents && read(child_signals, message, sizeof(struct signalfd_siginfo)) > 0) {
            int status;
            for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
                if (ended == child) return status;
            }
        }
    }
}

int run_command(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    sigdelset(&signals, SIGPIPE);
    int streams[3], child_signals = signalfd(-1, &signals, SFD_CLOEXEC);
    int status = relay(start(streams), streams, child_signals);
    end_descendants();
    for (int i = 1; i < 3; i++) {
        while (streams[i] >= 0) forward_output(streams, i);
    }
    return status;
}
