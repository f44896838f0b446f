/* run_context.c: what `compilog run` records of a command, and what it tells the command. */
#include "client/cli/run_context.h"

#include "client/link/paths.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/print.h"
#include "common/process.h"
#include "compilog_wire.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#define GIT_PATIENCE_US (2 * US_PER_SECOND)

void run_context_new_key(struct buf *key)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = (uint64_t)getpid();
    buf_printf(key, "run-%" PRIx64 "-%016" PRIx64, (uint64_t)clock_wall_us(), random);
}

const char *run_context_name(char **argv)
{
    return process_command_name(argv);
}

/* Returns git's pid, or -1. */
static pid_t spawn_git(int output_fd)
{
    char *argv[] = {"git", "rev-parse", "--verify", "--quiet", "HEAD", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t git;
    int err = posix_spawnp(&git, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return err ? -1 : git;
}

void run_context_commit(struct buf *commit)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t git = spawn_git(ends[1]);
    close(ends[1]);

    char line[80] = "";
    if (descriptor_wait(ends[0], POLLIN, clock_steady_us() + GIT_PATIENCE_US) < 0) {
        if (git > 0)
            kill(git, SIGKILL);
    } else if (read(ends[0], line, sizeof line - 1) > 0) {
        size_t digits = strspn(line, "0123456789abcdef");
        buf_append(commit, line, line[digits] == '\n' ? digits : 0);
    }
    close(ends[0]);
    if (git > 0)
        waitpid(git, NULL, 0);
}

static void set_or_unset(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

/* `path`, or NULL if naming the directory already implies it. */
static const char *unless_implied(const char *path, const char *dir, const char *name)
{
    if (!path || !dir)
        return path;
    char *implied = memory_format("%s/%s", dir, name);
    bool same = strcmp(implied, path) == 0;
    free(implied);
    return same ? NULL : path;
}

static bool list_has(const char *list, const char *entry)
{
    char *padded_list = memory_format(":%s:", list);
    char *padded_entry = memory_format(":%s:", entry);
    bool found = strstr(padded_list, padded_entry) != NULL;
    free(padded_entry);
    free(padded_list);
    return found;
}

/* Last, so that the command finds the same python and compilers as it would without us. */
static void export_programs(const char *bin)
{
    const char *path = getenv("PATH");
    if (!path)
        path = "/bin:/usr/bin";
    if (list_has(path, bin))
        return;
    char *longer = memory_format("%s:%s", path, bin);
    setenv("PATH", longer, 1);
    free(longer);
}

/* First, so that Python finds our sitecustomize, which then runs the user's. */
static void export_python(const char *bin)
{
    char *prefix = path_parent(bin);
    char *ours = memory_format("%s/lib/compilog/python", prefix);
    const char *theirs = path_from_environment("PYTHONPATH");
    char *both = memory_format("%s%s%s", ours, theirs ? ":" : "", theirs ? theirs : "");
    bool nested = theirs && strcspn(theirs, ":") == strlen(ours) && list_has(theirs, ours);
    if (access(ours, X_OK) < 0 || strchr(ours, ':'))
        print_note("Python programs will not report: %s cannot go on PYTHONPATH", ours);
    else if (!nested)
        setenv("PYTHONPATH", both, 1);
    free(both);
    free(ours);
    free(prefix);
}

void run_context_export(const struct collector *collector, const char *key)
{
    setenv("COMPILOG_RUN", key, 1);
    if (collector) {
        const char *dir = collector->dir;
        set_or_unset("COMPILOG_DIR", dir);
        set_or_unset("COMPILOG_SOCKET",
                     unless_implied(collector->ingest_path, dir, COMPILOG_INGEST_NAME));
        set_or_unset("COMPILOG_SPOOL",
                     unless_implied(collector->spool_path, dir, COMPILOG_SPOOL_NAME));
    }
    char *bin = path_program_directory();
    if (bin) {
        export_programs(bin);
        export_python(bin);
    } else {
        print_note("Python programs will not report: /proc is not mounted");
    }
    free(bin);
}
