/* rvjdk's program on a board. It is static, and works in rvjdk's folder there, which is its current one. */
#ifndef RVJDK_HELPER_H
#define RVJDK_HELPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LONGEST_MESSAGE = 1 << 20, CHUNK = 1 << 15 };
/* The host sends a message every few seconds. After this long without one, it is gone. */
enum { LONGEST_SILENCE = 30 };

struct __attribute__((packed)) header {
    char type;
    uint32_t size;
};

/* main.c. machines/channel.py describes the messages. */
extern char message[];
void send_message(char type, const void *data, size_t size);
struct header receive_message(void);
/* Ends this program, and all that it started, if a signal has asked for that or the host has been silent. */
void quit_if_abandoned(void);
/* Tells the host, with errno, and ends likewise. */
_Noreturn void fail(const char *what, const char *subject);
/* Takes the next of a message's words. */
char *take_word(char **cursor);

/* files.c */
const char *make_run_folder(void);
void remove_run_folder(void);
void handle_file_message(struct header header);
void send_new_files(void);
void remove_unused(void);

/* command.c. Runs the command in `message`, and returns its wait status. */
int run_command(void);
void end_descendants(void);

/* cores.c. Prints a line for each core. */
void describe_cores(void);

#endif
