/* paths.c: where things are. */
#include "client/link/paths.h"

#include "common/memory.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *path_absolute(const char *path)
{
    char *base = *path == '/' ? NULL : getcwd(NULL, 0);
    char *whole = base ? memory_format("%s/%s", base, path) : memory_format("%s", path);
    for (size_t len = strlen(whole); len > 1 && whole[len - 1] == '/'; len--)
        whole[len - 1] = '\0';
    free(base);
    return whole;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return memory_format(".");
    return memory_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *path_program_directory(void)
{
    char program[4096];
    ssize_t len = readlink("/proc/self/exe", program, sizeof program - 1);
    if (len < 0)
        return NULL;
    program[len] = '\0';
    return path_parent(program);
}

char *path_own_collector(void)
{
    /* The XDG specification has a relative path ignored. */
    const char *state = path_from_environment("XDG_STATE_HOME");
    if (state && *state == '/')
        return memory_format("%s/compilog", state);

    const char *home = path_from_environment("HOME");
    const struct passwd *user = home ? NULL : getpwuid(geteuid());
    if (user)
        home = user->pw_dir;
    return home && *home == '/' ? memory_format("%s/.local/state/compilog", home) : NULL;
}

int path_make_directories(const char *path)
{
    char *partial = memory_format("%s/", path);
    int err = 0;
    for (char *slash = partial; !err && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(partial, F_OK) < 0 && mkdir(partial, 0700) < 0 && errno != EEXIST)
            err = -errno;
        *slash = '/';
    }
    free(partial);
    return err;
}
