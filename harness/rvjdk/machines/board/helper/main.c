/* `describe` prints the cores. `serve FOLDER` takes files, runs one command, and sends its files back. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "helper.h"

/* The host sends a message every few seconds. After this many without one, it is gone. */
enum { LONGEST_SILENCE = 30 };

char message[LONGEST_MESSAGE + 1];
static volatile sig_atomic_t is_asked_to_end;
static time_t last_heard;

static time_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec;
}

static _Noreturn void quit(int status) {
    end_descendants();
    remove_run_folder();
    _exit(status);
}

void quit_if_abandoned(void) {
    if (is_asked_to_end || now() - last_heard > LONGEST_SILENCE) quit(1);
}

static void write_all(const void *data, size_t size) {
    for (const char *at = data; size > 0;) {
        ssize_t done = write(STDOUT_FILENO, at, size);
        if (done <= 0 || is_asked_to_end) quit(1);
        at += done;
        size -= (size_t)done;
    }
}

static void read_all(void *data, size_t size) {
    for (char *at = data; size > 0;) {
        while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1000) != 1) quit_if_abandoned();
        ssize_t done = read(STDIN_FILENO, at, size);
        if (done <= 0 || is_asked_to_end) quit(1);
        last_heard = now();
        at += done;
        size -= (size_t)done;
    }
}

void send_message(char type, const void *data, size_t size) {
    write_all(&(struct header){type, (uint32_t)size}, sizeof(struct header));
    write_all(data, size);
}

struct header receive_message(void) {
    struct header header;
    read_all(&header, sizeof header);
    if (header.size > LONGEST_MESSAGE) errno = EMSGSIZE, fail("hold", "a message");
    read_all(message, header.size);
    message[header.size] = '\0';
    return header;
}

void fail(const char *what, const char *subject) {
    int size = snprintf(message, LONGEST_MESSAGE, "cannot %s %s: %s", what, strdup(subject), strerror(errno));
    send_message('T', message, (size_t)size);
    quit(1);
}

static void on_signal(int) { is_asked_to_end = true; }

int main(int count, char **arguments) {
    umask(077);
    if (count < 3) {
        remove_unused();
        describe_cores();
        return 0;
    }
    const int endings[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        sigaction(endings[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    /* Orphans come here, so that none outlives the command. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    last_heard = now();
    /* The user's shell may have printed something before this. */
    write_all("\0rvjdk", sizeof "\0rvjdk");
    if (chdir(arguments[2]) != 0) fail("enter", arguments[2]);
    const char *folder = make_run_folder();
    send_message('H', folder, strlen(folder));
    for (struct header header; (header = receive_message()).type != 'R';) handle_file_message(header);
    int status = run_command();
    send_message('X', &status, sizeof status);
    send_new_files();
    remove_run_folder();
    send_message('Z', NULL, 0);
    return 0;
}
