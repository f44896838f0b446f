/* browser.c: opens an address in the user's browser. */
#include "client/web/browser.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value && *value;
}

/* In a session of its own, so that the Ctrl-C that ends us does not close the user's tabs. */
static int spawn_apart(char *program, const char *url)
{
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);

    pid_t pid;
    char *argv[] = {program, (char *)url, NULL};
    int err = posix_spawnp(&pid, program, &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -err;
}

int browser_open(const char *url)
{
    if (!is_set("BROWSER") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return -ENODEV;

    /* By custom, $BROWSER is a list of programs to try, with colons between. */
    const char *named = getenv("BROWSER");
    char *list = memory_format("%s", named && *named ? named : "xdg-open");
    char *rest = list;
    int err = -ENOENT;
    for (char *program; err < 0 && (program = strsep(&rest, ":"));)
        err = spawn_apart(program, url);
    free(list);
    return err;
}
