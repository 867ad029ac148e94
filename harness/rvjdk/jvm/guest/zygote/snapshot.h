/* A copy of the process, to which it can go back. */
#ifndef RVJDK_SNAPSHOT_H
#define RVJDK_SNAPSHOT_H

void take_snapshot(void);

/* For a process with one thread. It restores all but the stack and this program's own variables. No page of the
   libraries' code is touched, so QEMU keeps its translations of them. */
void restore_snapshot(void);

#endif
