/*
 * pool.c: starts and reaps query workers. Loop thread only.
 * A worker is this program run afresh: a bare fork would share the writer's SQLite state.
 */
#include "daemon/query/pool.h"

#include "daemon/base/memory.h"
#include "daemon/base/timer.h"
#include "daemon/query/worker.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WAITING_MOST = 128,
    CANCEL_EVERY_MS = 2000
};

struct session {
    TAILQ_ENTRY(session) link;
    struct pool *pool;
    int fd;
    struct event *patience;
    pid_t pid;
};

TAILQ_HEAD(session_list, session);

struct pool {
    struct event_base *base;
    const struct config *config;
    const char *database;
    struct event *child_ended;
    struct session_list running;
    struct session_list waiting;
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

static int worker_spawn(const struct pool *pool, int fd, pid_t *pid)
{
    char numbers[3][24];
    snprintf(numbers[0], sizeof *numbers, "%" PRId64, pool->config->query_timeout_us);
    snprintf(numbers[1], sizeof *numbers, "%" PRId64, pool->config->query_max_timeout_us);
    snprintf(numbers[2], sizeof *numbers, "%" PRId64, pool->config->query_memory_bytes);
    char *argv[WORKER_ARGUMENTS + 1] = {"compilogd", WORKER_FLAG, (char *)pool->database,
                                        numbers[0],  numbers[1],  numbers[2]};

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
    posix_spawn_file_actions_adddup2(&actions, fd, STDIN_FILENO);

    /* This path is the running binary even after an upgrade has replaced its file. */
    int err = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -err;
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
        int err = worker_spawn(pool, session->fd, &session->pid);
        if (err < 0) {
            log_write(LOG_ERR, "cannot start a query worker: %s", strerror(-err));
            client_dismiss(session->fd, "the collector cannot start a query worker; see its log");
            free(session);
            continue;
        }
        close(session->fd);
        TAILQ_INSERT_TAIL(&pool->running, session, link);
        pool->running_count++;
    }
}

static void on_child_ended(evutil_socket_t number, short what, void *context)
{
    (void)number;
    (void)what;
    struct pool *pool = context;
    for (struct session *next, *session = TAILQ_FIRST(&pool->running); session; session = next) {
        next = TAILQ_NEXT(session, link);
        int status;
        if (waitpid(session->pid, &status, WNOHANG) <= 0)
            continue;
        if (WIFSIGNALED(status))
            log_write(LOG_WARNING, "a query worker died: %s", strsignal(WTERMSIG(status)));
        TAILQ_REMOVE(&pool->running, session, link);
        pool->running_count--;
        free(session);
    }
    sessions_start(pool);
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
    const struct session *session;
    TAILQ_FOREACH (session, &pool->running, link)
        kill(session->pid, WORKER_CANCEL_SIGNAL);
}

int64_t pool_count(const struct pool *pool)
{
    return pool->running_count + pool->waiting_count;
}

struct pool *pool_new(struct event_base *base, const struct config *config, const char *database)
{
    struct pool *pool = memory_require(malloc(sizeof *pool));
    *pool = (struct pool){.base = base, .config = config, .database = database};
    TAILQ_INIT(&pool->running);
    TAILQ_INIT(&pool->waiting);
    pool->child_ended = memory_require(evsignal_new(base, SIGCHLD, on_child_ended, pool));
    event_add(pool->child_ended, NULL);
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    for (struct session *next, *session = TAILQ_FIRST(&pool->running); session; session = next) {
        next = TAILQ_NEXT(session, link);
        kill(session->pid, SIGKILL);
        waitpid(session->pid, NULL, 0);
        free(session);
    }
    for (struct session *next, *session = TAILQ_FIRST(&pool->waiting); session; session = next) {
        next = TAILQ_NEXT(session, link);
        event_free(session->patience);
        client_dismiss(session->fd, "the collector is stopping");
        free(session);
    }
    event_free(pool->child_ended);
    free(pool);
}
