#ifndef RVJDK_VIEW_H
#define RVJDK_VIEW_H

#include "../../relay/relay.h"

void mount_host(void);

/* The writable folder is mounted for one command, so that neither side ever sees stale files. */
void mount_writable(void);
void unmount_writable(void);

/* Gives this process the shared folders in `binds`, pairs of source and place, and no others. */
void enter_view(char **binds);

#endif
