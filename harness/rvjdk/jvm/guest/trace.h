#ifndef RVJDK_TRACE_H
#define RVJDK_TRACE_H

/* Starts a numbered part of the emulator's trace, in which every stub that runs is logged anew. */
void open_trace_window(unsigned number);

#endif
