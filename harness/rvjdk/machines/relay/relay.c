#include "relay.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

char *take_word(char **cursor) {
    char *word = *cursor;
    *cursor += strlen(word) + 1;
    return word;
}

char **take_list(char **cursor) {
    size_t count = strtoul(take_word(cursor), NULL, 10);
    char **list = calloc(count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++) list[i] = take_word(cursor);
    return list;
}

void open_pipes(int streams[3], int far[3]) {
    for (int i = 0, ends[2]; i < 3; i++) {
        if (pipe2(ends, O_CLOEXEC) != 0) fail("open", "a pipe");
        far[i] = ends[i != 0];
        streams[i] = ends[i == 0];
    }
}

int watch_children(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    sigdelset(&signals, SIGPIPE);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void close_stream(int *stream) {
    close(*stream);
    *stream = -1;
}

static void forward_output(int streams[3], int number) {
    static char chunk[CHUNK];
    ssize_t size = read(streams[number], chunk, sizeof chunk);
    if (size > 0) {
        send_message(number == 1 ? 'O' : 'E', chunk, (size_t)size);
    } else {
        close_stream(&streams[number]);
    }
}

int relay(pid_t child, int streams[3], int channel, int child_signals, void (*each_round)(void)) {
    static char input[PIPE_BUF];
    for (size_t input_size = 0;;) {
        struct pollfd events[] = {
            {input_size > 0 ? streams[0] : -1, POLLOUT, 0}, {streams[1], POLLIN, 0}, {streams[2], POLLIN, 0},
            {channel, POLLIN, 0}, {child_signals, POLLIN, 0},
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
            if (header.type == 'W') ioctl(streams[1], TIOCSWINSZ, message);
        }
        if (each_round != NULL) each_round();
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

void drain(int streams[3]) {
    close_stream(&streams[0]);
    for (int i = 1; i < 3; i++) {
        while (streams[i] >= 0) forward_output(streams, i);
    }
}
