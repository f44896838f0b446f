/* files.h: reads whole files, and makes scratch ones. */
#ifndef CLIENT_NATIVE_FILES_H
#define CLIENT_NATIVE_FILES_H

#include "common/buf.h"

/*
 * Appends the content of a regular file. Anything else is not even opened: reading a pipe would
 * take its bytes from the compiler. Returns 0, -EFBIG past `max_bytes`, or another -errno.
 */
int file_read(const char *path, size_t max_bytes, struct buf *out);

/* Makes an empty file that ends with this process, and appends a path by which its children can
 * open it. */
bool file_in_memory(struct buf *path);

#endif
