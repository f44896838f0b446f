/*
 * pool.c: starts query workers, gives them sessions and reaps them. Loop thread only.
 * A worker is this program run afresh: a bare fork would share the writer's SQLite state.
 */
#include "daemon/query/pool.h"

#include "daemon/base/memory.h"
#include "daemon/base/timer.h"
#include "daemon/query/handover.h"
#include "daemon/query/worker.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WAITING_MOST = 128,
    CANCEL_EVERY_MS = 2000,
    REST_SECONDS = 5 /* after which a worker with no session ends */
};

struct session {
    TAILQ_ENTRY(session) link;
    struct pool *pool;
    int fd;
    struct event *patience;
};

/* A worker's last arguments. */
struct limits {
    char numbers[3][24];
};

struct worker {
    TAILQ_ENTRY(worker) link;
    struct pool *pool;
    pid_t pid;
    struct limits limits;
    int channel;
    struct event *news;
    bool is_busy;
};

struct pool {
    struct event_base *base;
    const struct config *config;
    const char *database;
    TAILQ_HEAD(, worker) workers; /* the last to finish a session is first */
    TAILQ_HEAD(, session) waiting;
    int64_t running_count;
    int64_t waiting_count;
    int64_t cancelled_us;
};

static void client_dismiss(int fd, const char *reason)
{
    char line[256];
    int len = snprintf(line, sizeof line, "{\"error\":\"%s\"}\n", reason);
    send(fd, line, (size_t)len, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(fd);
}

static struct limits limits_of(const struct config *config)
{
    const int64_t values[] = {config->query_timeout_us, config->query_max_timeout_us,
                              config->query_memory_bytes};
    struct limits limits = {0};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        snprintf(limits.numbers[i], sizeof *limits.numbers, "%" PRId64, values[i]);
    return limits;
}

static int worker_spawn(const struct pool *pool, struct limits limits, int channel, pid_t *pid)
{
    char *argv[WORKER_ARGUMENTS + 1] = {
        "compilogd",       WORKER_FLAG,       (char *)pool->database,
        limits.numbers[0], limits.numbers[1], limits.numbers[2]};

    /* A cancel must not kill a worker that has yet to install its handler. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, WORKER_CANCEL_SIGNAL);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);

    /* This path is the running binary even after an upgrade has replaced its file. */
    int err = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -err;
}

static void sessions_start(struct pool *pool);

static void worker_set_busy(struct worker *worker, bool is_busy)
{
    worker->pool->running_count += is_busy - worker->is_busy;
    worker->is_busy = is_busy;
}

/* Waits for its end, and returns its status. */
static int worker_free(struct worker *worker)
{
    int status = 0;
    waitpid(worker->pid, &status, 0);
    worker_set_busy(worker, false);
    TAILQ_REMOVE(&worker->pool->workers, worker, link);
    event_free(worker->news);
    close(worker->channel);
    free(worker);
    return status;
}

static void on_news(evutil_socket_t channel, short what, void *context)
{
    struct worker *worker = context;
    struct pool *pool = worker->pool;
    char byte;
    if (!(what & EV_READ)) {
        if (!worker->is_busy)
            shutdown(channel, SHUT_WR);
    } else if (read(channel, &byte, 1) > 0) {
        worker_set_busy(worker, false);
        TAILQ_REMOVE(&pool->workers, worker, link);
        TAILQ_INSERT_HEAD(&pool->workers, worker, link);
    } else {
        int status = worker_free(worker);
        if (WIFSIGNALED(status))
            log_write(LOG_WARNING, "a query worker died: %s", strsignal(WTERMSIG(status)));
    }
    sessions_start(pool);
}

/* The session is already in the channel when the worker first looks. */
static int worker_start(struct pool *pool, struct limits limits, int fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    pid_t pid = 0;
    int err = handover_send(ends[0], fd);
    err = err < 0 ? err : worker_spawn(pool, limits, ends[1], &pid);
    close(ends[1]);
    if (err < 0) {
        close(ends[0]);
        return err;
    }
    struct worker *worker = memory_require(malloc(sizeof *worker));
    *worker = (struct worker){.pool = pool, .pid = pid, .limits = limits, .channel = ends[0]};
    worker->news =
        memory_require(event_new(pool->base, ends[0], EV_READ | EV_PERSIST, on_news, worker));
    timer_start(worker->news, REST_SECONDS * US_PER_SECOND);
    TAILQ_INSERT_TAIL(&pool->workers, worker, link);
    worker_set_busy(worker, true);
    return 0;
}

/* One that is ending, or has died, refuses the session. One with outdated limits gets none. */
static int worker_assign(struct pool *pool, int fd)
{
    struct limits limits = limits_of(pool->config);
    struct worker *worker;
    TAILQ_FOREACH (worker, &pool->workers, link) {
        if (!worker->is_busy && memcmp(&worker->limits, &limits, sizeof limits) == 0 &&
            handover_send(worker->channel, fd) == 0) {
            worker_set_busy(worker, true);
            return 0;
        }
    }
    return worker_start(pool, limits, fd);
}

static void session_stop_waiting(struct pool *pool, struct session *session)
{
    TAILQ_REMOVE(&pool->waiting, session, link);
    pool->waiting_count--;
    event_free(session->patience);
}

static void sessions_start(struct pool *pool)
{
    struct session *session = TAILQ_FIRST(&pool->waiting);
    for (struct session *next; session && pool->running_count < pool->config->query_workers;
         session = next) {
        next = TAILQ_NEXT(session, link);
        session_stop_waiting(pool, session);
        int err = worker_assign(pool, session->fd);
        if (err < 0) {
            log_write(LOG_ERR, "cannot start a query worker: %s", strerror(-err));
            client_dismiss(session->fd, "the collector cannot start a query worker; see its log");
        } else {
            close(session->fd);
        }
        free(session);
    }
}

static void on_patience_over(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct session *session = context;
    session_stop_waiting(session->pool, session);
    client_dismiss(session->fd, "too many queries: the limit query.max_workers is reached");
    free(session);
}

void pool_serve(struct pool *pool, int fd)
{
    enum {
        PATIENCE_SECONDS = 5
    };
    struct session *session = memory_require(calloc(1, sizeof *session));
    session->pool = pool;
    session->fd = fd;
    session->patience = memory_require(evtimer_new(pool->base, on_patience_over, session));
    timer_start(session->patience,
                pool->waiting_count < WAITING_MOST ? PATIENCE_SECONDS * US_PER_SECOND : 0);
    TAILQ_INSERT_TAIL(&pool->waiting, session, link);
    pool->waiting_count++;
    sessions_start(pool);
}

void pool_cancel_statements(struct pool *pool)
{
    /* The writer needs a moment to empty the WAL before anyone else is blamed. */
    if (clock_steady_us() - pool->cancelled_us < CANCEL_EVERY_MS * US_PER_MS)
        return;
    pool->cancelled_us = clock_steady_us();
    const struct worker *worker;
    TAILQ_FOREACH (worker, &pool->workers, link)
        kill(worker->pid, WORKER_CANCEL_SIGNAL);
}

int64_t pool_count(const struct pool *pool)
{
    return pool->running_count + pool->waiting_count;
}

struct pool *pool_new(struct event_base *base, const struct config *config, const char *database)
{
    struct pool *pool = memory_require(malloc(sizeof *pool));
    *pool = (struct pool){.base = base, .config = config, .database = database};
    TAILQ_INIT(&pool->workers);
    TAILQ_INIT(&pool->waiting);
    signal(SIGCHLD, SIG_DFL); /* If it came ignored, a worker's pid could be another's by now. */
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    for (struct worker *next, *worker = TAILQ_FIRST(&pool->workers); worker; worker = next) {
        next = TAILQ_NEXT(worker, link);
        shutdown(worker->channel, SHUT_WR);
        if (worker->is_busy)
            kill(worker->pid, SIGKILL);
        worker_free(worker);
    }
    for (struct session *next, *session = TAILQ_FIRST(&pool->waiting); session; session = next) {
        next = TAILQ_NEXT(session, link);
        event_free(session->patience);
        client_dismiss(session->fd, "the collector is stopping");
        free(session);
    }
    free(pool);
}
