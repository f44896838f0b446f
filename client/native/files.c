/* files.c: reads whole files. */
#include "client/native/files.h"

#include <errno.h>
#include <fcntl.h>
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
