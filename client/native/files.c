/* files.c: reads whole files. */
#include "client/native/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read(const char *path, size_t max_bytes, struct buf *out)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    size_t left = (size_t)status.st_size;
    if (left > max_bytes)
        return -EFBIG;
    if (buf_reserve(out, left) < 0)
        return -ENOMEM;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    ssize_t len = 0;
    while (left && (len = read(fd, out->data + out->len, left)) > 0) {
        out->len += (size_t)len;
        left -= (size_t)len;
    }
    int err = len < 0 ? -errno : 0;
    out->data[out->len] = '\0';
    close(fd);
    return err;
}

bool file_in_memory(struct buf *path)
{
    /* In a pid namespace that shares its parent's /proc, getpid() would name another process. */
    char pid[32] = {0};
    int fd = readlink("/proc/self", pid, sizeof pid - 1) > 0 ? memfd_create("compilog", MFD_CLOEXEC)
                                                             : -1;
    if (fd >= 0)
        buf_printf(path, "/proc/%s/fd/%d", pid, fd);
    return fd >= 0 && !path->failed;
}
