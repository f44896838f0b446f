/* target.c: writes a file under a temporary name, and renames it. */
#include "client/export/target.h"

#include "common/memory.h"
#include "common/print.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail(const struct target *target)
{
    print_failure("cannot write %s: %s", target->path, strerror(errno));
    return -EIO;
}

int target_open(struct target *target, const char *path)
{
    struct stat status;
    *target = (struct target){.path = path};
    if (strcmp(path, "-") == 0) {
        target->stream = stdout;
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        target->stream = fopen(path, "we");
    } else {
        char *real = realpath(path, NULL);
        target->final_path = real ? real : memory_format("%s", path);
        target->temporary_path = memory_format("%s.%d.part", target->final_path, (int)getpid());
        target->stream = fopen(target->temporary_path, "wex");
    }
    if (target->stream)
        return 0;
    int err = fail(target);
    free(target->final_path);
    free(target->temporary_path);
    return err;
}

int target_check(const struct target *target)
{
    return ferror(target->stream) ? fail(target) : 0;
}

int target_close(struct target *target, int err)
{
    if (!err && (fflush(target->stream) != 0 || ferror(target->stream)))
        err = fail(target);
    if (target->stream != stdout && fclose(target->stream) != 0 && !err)
        err = fail(target);
    if (!err && target->temporary_path && rename(target->temporary_path, target->final_path) < 0)
        err = fail(target);
    if (err < 0 && target->temporary_path)
        unlink(target->temporary_path);
    free(target->final_path);
    free(target->temporary_path);
    return err;
}
