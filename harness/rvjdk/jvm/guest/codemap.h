#ifndef RVJDK_CODEMAP_H
#define RVJDK_CODEMAP_H

#include <jni.h>

/* If the property rvjdk.codemap is set: keeps a file with the place and name of all generated code, compiled Java too. */
void start_code_map(JavaVM *vm, const char *path);

#endif
