#ifndef RVJDK_FAIL_H
#define RVJDK_FAIL_H

/* Ends the process with the status that the host reads as "the harness failed". */
_Noreturn void give_up(const char *what);

#endif
