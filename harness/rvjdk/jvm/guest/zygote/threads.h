/* A fork would drop a JVM's threads, but QEMU cannot start a thread in the fork of a process that had several. */
#ifndef RVJDK_THREADS_H
#define RVJDK_THREADS_H

/* QEMU has threads of its own, which must stay. */
void note_threads(void);

/* Those that this process has started since, wherever they are. They keep their locks. */
void end_later_threads(void);

#endif
