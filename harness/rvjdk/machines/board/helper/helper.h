/* rvjdk's program on a board. It is static, and works in rvjdk's folder there, which is its current one. */
#ifndef RVJDK_HELPER_H
#define RVJDK_HELPER_H

#include <stdbool.h>

#include "../../relay/relay.h"

/* main.c. Ends this program, and all that it started, if a signal has asked for that or the host has been silent. */
void quit_if_abandoned(void);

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
