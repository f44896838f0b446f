/* local_disk.c: see local_disk.h. */
#include "common/local_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

static const uint32_t remote_types[] = {
    0x00006969, /* NFS */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x00c36400, /* Ceph */
    0x19830326, /* BeeGFS */
    0xaad7aaea, /* PanFS */
    0x18031977, /* WekaFS */
    0x20030528, /* OrangeFS */
    0xff534d42, /* CIFS */
    0xfe534d42, /* SMB 2 */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* kAFS */
    0x01021997, /* 9P */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
};

bool local_disk_is_remote(const char *path)
{
    char existing[PATH_MAX];
    snprintf(existing, sizeof existing, "%s", path);
    struct statfs fs;
    while (statfs(*existing ? existing : "/", &fs) < 0) {
        char *slash = strrchr(existing, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    for (size_t i = 0; i < sizeof remote_types / sizeof *remote_types; i++)
        if ((uint32_t)fs.f_type == remote_types[i])
            return true;
    return false;
}

/* The name is easily guessed, and its parent is open to all. */
static int make_private(const char *path)
{
    struct stat status;
    if ((mkdir(path, 0700) < 0 && errno != EEXIST) || lstat(path, &status) < 0)
        return -errno;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() ? 0 : -EPERM;
}

int local_disk_directory(struct buf *path)
{
    const char *bases[] = {secure_getenv("TMPDIR"), "/tmp", "/dev/shm"};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    int err = -ENOENT;
    for (size_t i = 0; err < 0 && i < sizeof bases / sizeof *bases; i++) {
        if (!bases[i] || *bases[i] != '/' || local_disk_is_remote(bases[i]))
            continue;
        /* The host's name keeps nodes apart on a shared disk of a kind that we do not know. */
        buf_clear(path);
        buf_printf(path, "%s/compilog-%u-%s", bases[i], geteuid(), host);
        err = path->failed ? -ENOMEM : make_private(buf_text(path));
    }
    return err;
}

int local_disk_open(const char *dir, const char *name)
{
    struct buf path = {0};
    struct stat status;
    int result = 0;
    if (dir && stat(dir, &status) == 0 && status.st_uid == geteuid())
        buf_puts(&path, dir);
    else
        result = local_disk_directory(&path);
    buf_printf(&path, "/%s", name);
    if (!result && path.failed)
        result = -ENOMEM;
    if (!result && (result = open(path.data, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) < 0)
        result = -errno;
    buf_free(&path);
    return result;
}
