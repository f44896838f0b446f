/* process.c: see process.h. Any thread. */
#include "daemon/base/process.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* The fields are numbered as in proc(5). */
enum {
    STAT_NAME = 2,
    STAT_FLAGS = 9,
    STAT_THREADS = 20,
    STAT_START = 22,
    FLAG_EXITING = 4
};

struct process {
    int64_t start_ticks;
    bool has_ended; /* and its parent has yet to wait for it */
};

static struct process process_read(pid_t pid)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct process){0};
    ssize_t len = read(fd, text, sizeof text - 1);
    close(fd);
    text[len > 0 ? len : 0] = '\0';

    int64_t fields[STAT_START + 1] = {0};
    const char *at = strrchr(text, ')');
    for (int i = STAT_NAME + 1; i <= STAT_START && at && (at = strchr(at, ' ')); i++)
        fields[i] = strtoll(++at, NULL, 10);
    return (struct process){fields[STAT_START],
                            (fields[STAT_FLAGS] & FLAG_EXITING) && fields[STAT_THREADS] <= 1};
}

struct process_name process_name_of(pid_t pid)
{
    struct process_name name = {""};
    if (pid > 0)
        snprintf(name.text, sizeof name.text, "%d %" PRId64 " %" PRId64, (int)pid,
                 process_read(pid).start_ticks, clock_read_us(CLOCK_BOOTTIME));
    return name;
}

bool process_lives(const char *name)
{
    char *rest;
    pid_t pid = (pid_t)strtol(name, &rest, 10);
    int64_t start_ticks = strtoll(rest, &rest, 10);
    bool rebooted = strtoll(rest, NULL, 10) > clock_read_us(CLOCK_BOOTTIME);
    if (pid <= 0 || rebooted || (kill(pid, 0) < 0 && errno == ESRCH))
        return false;
    struct process now = process_read(pid);
    return !now.has_ended && (!start_ticks || !now.start_ticks || now.start_ticks == start_ticks);
}

void process_become_helper(void)
{
    enum {
        NICENESS = 5
    };
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
}
