/* files.h: reads whole files. */
#ifndef CLIENT_NATIVE_FILES_H
#define CLIENT_NATIVE_FILES_H

#include "common/buf.h"

/*
 * Appends the content of a regular file. Anything else is not even opened: reading a pipe would
 * take its bytes from the compiler. Returns 0, -EFBIG past `max_bytes`, or another -errno.
 */
int file_read(const char *path, size_t max_bytes, struct buf *out);

#endif
