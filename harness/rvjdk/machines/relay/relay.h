/* What a guest's init and a board's helper share: a command on the host's streams. machines/channel.py describes the messages. */
#ifndef RVJDK_RELAY_H
#define RVJDK_RELAY_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { LONGEST_MESSAGE = 1 << 20, CHUNK = 1 << 15 };
/* The status that the host reads as "the harness failed". */
enum { CANNOT_START = 97 };

struct __attribute__((packed)) header {
    char type;
    uint32_t size;
};

/* Each program has its own of these. `receive_message` fills `message`. */
extern char message[];
void send_message(char type, const void *data, size_t size);
struct header receive_message(void);
_Noreturn void fail(const char *what, const char *subject);

/* Takes the next of a message's words. */
char *take_word(char **cursor);
/* Takes a list from a message: its length in decimal, then that many words. */
char **take_list(char **cursor);

/* `streams` gets this side of a command's stdin, stdout and stderr, and `far` the command's. */
void open_pipes(int streams[3], int far[3]);

/* Blocks SIGCHLD and SIGPIPE, and returns a descriptor for the first. */
int watch_children(void);

/* Relays the streams until the child ends, and returns its wait status. `each_round` is called at least once a second. */
int relay(pid_t child, int streams[3], int channel, int child_signals, void (*each_round)(void));

/* Once nothing is left that could write to them. */
void drain(int streams[3]);

#endif
