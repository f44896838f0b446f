/* local_disk.h: places that belong to this node alone. Needs libc alone. */
#ifndef COMMON_LOCAL_DISK_H
#define COMMON_LOCAL_DISK_H

#include "common/buf.h"

#include <stdbool.h>

/* Whether `path`, or else its nearest parent that exists, is on a network file system. */
bool local_disk_is_remote(const char *path);

/*
 * Appends the path of this user's directory on the node's own disk, and makes it. Returns 0, or
 * -errno if there is none that is the user's alone.
 */
int local_disk_directory(struct buf *path);

/*
 * Opens or creates this user's file of that name, to read and write: in `dir` if that is given and
 * is the user's, else in local_disk_directory(). Returns a descriptor or -errno.
 */
int local_disk_open(const char *dir, const char *name);

#endif
