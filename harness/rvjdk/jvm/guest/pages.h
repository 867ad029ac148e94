#ifndef RVJDK_PAGES_H
#define RVJDK_PAGES_H

/* User mode can map and protect only whole pages of the host's, which have up to 64 KiB. */
enum { PAGE = 4 << 10, HOST_PAGE = 64 << 10 };

#endif
