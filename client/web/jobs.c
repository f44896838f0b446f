/* jobs.c: a bounded queue of child processes. The program must have one thread, as it forks. */
#include "client/web/jobs.h"

#include "common/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Half of a collector's query workers, which it shares with other readers. */
    RUNNING_MAX = 8,
    RUNNING_SLOW_MAX = 4,
    JOBS_MAX = 128,
    EXIT_BROKEN = 100,
    RESULT_FD = STDERR_FILENO + 1,
};

struct job {
    TAILQ_ENTRY(job) link;
    struct job_spec spec;
    pid_t pid; /* 0 while it waits */
    int fd;
};

struct jobs {
    TAILQ_HEAD(, job) list;
    struct event *child_ended;
    struct event *advance;
    int count;
    int running;
    int running_slow;
};

_Noreturn static void be_child(const struct job *job, pid_t parent, const sigset_t *mask)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        signal(handled[i], SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent || dup2(job->fd, RESULT_FD) < 0)
        _exit(EXIT_BROKEN);
    closefrom(RESULT_FD + 1);

    FILE *out = fdopen(RESULT_FD, "w");
    if (!out)
        _exit(EXIT_BROKEN);
    int outcome = job->spec.work(job->spec.context, out);
    _exit(fclose(out) == 0 ? outcome : EXIT_BROKEN);
}

static bool start(struct jobs *jobs, struct job *job)
{
    job->fd = memfd_create("result", MFD_CLOEXEC);
    if (job->fd < 0)
        return false;

    /* Until the child drops our handlers, a signal sent to it would be reported to our loop. */
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        be_child(job, parent, &mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (pid < 0)
        return false;

    job->pid = pid;
    jobs->running++;
    jobs->running_slow += job->spec.may_be_slow;
    return true;
}

static void release(struct jobs *jobs, struct job *job)
{
    if (job->pid) {
        jobs->running--;
        jobs->running_slow -= job->spec.may_be_slow;
    }
    if (job->fd >= 0)
        close(job->fd);
    jobs->count--;
    TAILQ_REMOVE(&jobs->list, job, link);
    free(job);
    event_active(jobs->advance, 0, 0);
}

static void finish(struct jobs *jobs, struct job *job, int outcome)
{
    struct job_spec spec = job->spec;
    int fd = -1;
    if (outcome >= 0) {
        fd = job->fd;
        job->fd = -1;
    }
    release(jobs, job);
    spec.done(spec.context, outcome, fd);
}

static void on_advance(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct jobs *jobs = context;
    struct job *job;
    TAILQ_FOREACH (job, &jobs->list, link) {
        bool has_room = jobs->running < RUNNING_MAX &&
                        (!job->spec.may_be_slow || jobs->running_slow < RUNNING_SLOW_MAX);
        if (!job->pid && has_room && !start(jobs, job)) {
            finish(jobs, job, -1);
            return;
        }
    }
}

static void on_child_ended(evutil_socket_t number, short what, void *context)
{
    (void)number, (void)what;
    struct jobs *jobs = context;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct job *job = TAILQ_FIRST(&jobs->list);
        while (job && job->pid != pid)
            job = TAILQ_NEXT(job, link);
        bool answered = WIFEXITED(status) && WEXITSTATUS(status) < EXIT_BROKEN;
        if (job)
            finish(jobs, job, answered ? WEXITSTATUS(status) : -1);
    }
}

struct jobs *jobs_new(struct event_base *base)
{
    struct jobs *jobs = memory_zeroed(1, sizeof *jobs);
    TAILQ_INIT(&jobs->list);
    jobs->advance = memory_check(event_new(base, -1, 0, on_advance, jobs));
    jobs->child_ended = memory_check(evsignal_new(base, SIGCHLD, on_child_ended, jobs));
    event_add(jobs->child_ended, NULL);
    return jobs;
}

void jobs_free(struct jobs *jobs)
{
    if (!jobs)
        return;
    for (struct job *job = TAILQ_FIRST(&jobs->list), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->pid)
            kill(job->pid, SIGKILL);
        finish(jobs, job, -1);
    }
    event_free(jobs->advance);
    event_free(jobs->child_ended);
    free(jobs);
}

struct job *jobs_add(struct jobs *jobs, const struct job_spec *spec)
{
    if (jobs->count == JOBS_MAX)
        return NULL;
    struct job *job = memory_zeroed(1, sizeof *job);
    job->spec = *spec;
    job->fd = -1;
    TAILQ_INSERT_TAIL(&jobs->list, job, link);
    jobs->count++;
    event_active(jobs->advance, 0, 0);
    return job;
}

void jobs_cancel(struct jobs *jobs, struct job *job)
{
    if (job->pid)
        kill(job->pid, SIGKILL);
    release(jobs, job);
}
