/*
 * old_libc.h: calls that glibc 2.28 lacks. The build includes this in every file where it finds
 * them missing, so nothing names it.
 */
#ifndef COMMON_OLD_LIBC_H
#define COMMON_OLD_LIBC_H

#include <dirent.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define gettid() ((pid_t)syscall(SYS_gettid))

/* The limit on descriptors can be a billion, so only those that are open are closed. */
#define closefrom old_libc_closefrom
static inline void old_libc_closefrom(int first)
{
    DIR *open_fds = opendir("/proc/self/fd");
    if (!open_fds)
        return;
    for (const struct dirent *entry; (entry = readdir(open_fds));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= first && fd != dirfd(open_fds))
            close(fd);
    }
    closedir(open_fds);
}

#endif
