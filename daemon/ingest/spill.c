/* spill.c: half-read frames on disk. Loop thread only. Nothing here is acked, so nothing is synced.
 */
#include "daemon/ingest/spill.h"

#include <fcntl.h>
#include <unistd.h>

bool spill_add(struct spill *spill, const char *directory, struct buf *bytes)
{
    if (!bytes->len)
        return true;
    int fd = spill->len ? spill->fd : open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    if (pwrite(fd, bytes->data, bytes->len, (off_t)spill->len) != (ssize_t)bytes->len) {
        if (!spill->len)
            close(fd);
        return false;
    }
    *spill = (struct spill){fd, spill->len + bytes->len};
    buf_free(bytes);
    return true;
}

bool spill_restore(struct spill *spill, struct buf *bytes)
{
    if (!spill->len)
        return true;
    struct buf whole = {0};
    bool read = buf_reserve(&whole, spill->len + bytes->len) == 0 &&
                pread(spill->fd, whole.data, spill->len, 0) == (ssize_t)spill->len;
    if (read) {
        whole.len = spill->len;
        buf_append(&whole, bytes->data, bytes->len);
    }
    buf_free(bytes);
    *bytes = whole;
    spill_drop(spill);
    return read;
}

void spill_drop(struct spill *spill)
{
    if (spill->len)
        close(spill->fd);
    spill->len = 0;
}
