/* Process 1 of the guest. It runs one command at a time for the host, over a virtio-serial port. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utmp.h>

#include "view.h"

enum { PORT_TRIES = 500 };

static int port, child_signals;
static bool has_exports;
char message[LONGEST_MESSAGE + 1];

void fail(const char *what, const char *subject) {
    fprintf(stderr, "rvjdk init: cannot %s %s: %s\n", what, subject, strerror(errno));
    if (getpid() == 1) reboot(RB_AUTOBOOT); /* which ends QEMU */
    _exit(CANNOT_START);
}

static void transfer(bool is_write, void *data, size_t size) {
    for (char *at = data; size > 0;) {
        ssize_t done = is_write ? write(port, at, size) : read(port, at, size);
        if (done <= 0) fail("use", "the channel");
        at += done;
        size -= (size_t)done;
    }
}

void send_message(char type, const void *data, size_t size) {
    transfer(true, &(struct header){type, (uint32_t)size}, sizeof(struct header));
    transfer(true, (void *)data, size);
}

struct header receive_message(void) {
    struct header header;
    transfer(false, &header, sizeof header);
    if (header.size > LONGEST_MESSAGE) fail("hold", "a message");
    transfer(false, message, header.size);
    return header;
}

static void load_modules(void) {
    glob_t found;
    if (glob("/.modules/*", 0, NULL, &found) != 0) return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int file = open(found.gl_pathv[i], O_RDONLY);
        if (syscall(SYS_finit_module, file, "", 0) != 0) fail("load", found.gl_pathv[i]);
        close(file);
    }
}

static int open_port(void) {
    for (int try = 0; try < PORT_TRIES; try++, usleep(10000)) {
        glob_t found;
        int file = glob("/dev/vport*p1", 0, NULL, &found) == 0 ? open(found.gl_pathv[0], O_RDWR | O_CLOEXEC) : -1;
        struct pollfd connected = {file, POLLOUT, 0};
        if (file >= 0 && poll(&connected, 1, 0) == 1 && !(connected.revents & POLLHUP)) return file;
        close(file);
    }
    fail("open", "the virtio-serial port (does the kernel have VIRTIO_MMIO and VIRTIO_CONSOLE?)");
}

static void set_up(void) {
    static const char *const file_systems[][2] = {
        {"devtmpfs", "/dev"}, {"proc", "/proc"}, {"sysfs", "/sys"}, {"devpts", "/dev/pts"}, {"tmpfs", "/tmp"},
    };
    for (size_t i = 0; i < sizeof file_systems / sizeof *file_systems; i++) {
        const char *type = file_systems[i][0], *place = file_systems[i][1];
        mkdir(place, 0755);
        if (mount(type, place, type, 0, NULL) != 0) fail("mount", place);
    }
    if (symlink("/proc/self/fd", "/dev/fd") != 0) fail("make", "/dev/fd");
    load_modules();
    port = open_port();
    has_exports = getenv("RVJDK_NO_EXPORTS") == NULL;
    if (has_exports) mount_host();
    child_signals = watch_children();
}

/* Starts the command in the message. `streams` gets this side of its stdin, stdout and stderr. */
static pid_t start(int streams[3]) {
    char *cursor = message, **settings = take_list(&cursor);
    clock_settime(CLOCK_REALTIME, &(struct timespec){.tv_sec = atol(settings[0])});
    struct winsize size = {.ws_row = (unsigned short)atoi(settings[2]), .ws_col = (unsigned short)atoi(settings[3])};
    bool has_terminal = size.ws_row > 0;
    int far[3] = {-1, -1, -1};
    if (has_terminal) {
        if (openpty(&streams[0], &far[0], NULL, NULL, &size) != 0) fail("open", "a terminal");
        fcntl(streams[0], F_SETFD, FD_CLOEXEC);
        streams[1] = fcntl(streams[0], F_DUPFD_CLOEXEC, 0);
        streams[2] = -1;
    } else {
        open_pipes(streams, far);
    }
    pid_t child = fork();
    if (child < 0) fail("start", "a process");
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
        has_terminal ? login_tty(far[0]) : setsid();
        for (int i = 0; i < 3 && !has_terminal; i++) dup2(far[i], i);
        char **binds = take_list(&cursor);
        if (has_exports) enter_view(binds);
        if (chdir(settings[1]) != 0) fail("enter", settings[1]);
        environ = take_list(&cursor);
        char **arguments = take_list(&cursor);
        execvp(arguments[0], arguments);
        fail("run", arguments[0]);
    }
    for (int i = 0; i < 3; i++) close(far[i]);
    free(settings);
    return child;
}

int main(void) {
    /* Anywhere else, this program would end every process that it can reach. */
    if (getpid() != 1) return CANNOT_START;
    set_up();
    send_message('H', NULL, 0);
    for (;;) {
        if (receive_message().type != 'R') continue;
        int streams[3];
        if (has_exports) mount_writable();
        int status = relay(start(streams), streams, port, child_signals, NULL);
        kill(-1, SIGKILL);
        while (wait(NULL) > 0) continue;
        drain(streams);
        if (has_exports) unmount_writable();
        send_message('X', &status, sizeof status);
    }
}
