/*
 * apart.c: the writer's side of a worker process.
 * A job's pieces are all stored before the first is applied, so after a kill the job has either
 * left no trace or can be finished.
 */
#include "daemon/derive/apart.h"

#include "daemon/base/memory.h"
#include "daemon/derive/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WAIT_MS = 4,
    READ_BYTES = 256 << 10
};

struct apart {
    struct db *db;
    struct db pin;
    pid_t pid;
    int fd;
    bool rolled_back;
    struct buf input;
    size_t searched; /* bytes of it with no NUL */
};

/* The worker may have read a commit that then failed, and whose place in the WAL is used again. */
static void rollback_note(void *context)
{
    ((struct apart *)context)->rolled_back = true;
}

/*
 * The worker takes no locks, so a reader holds its snapshot for it. A reader keeps the WAL from
 * starting over only if the WAL has something to give it, hence the commit.
 */
static void snapshot_pin(struct apart *apart, const char *path)
{
    struct db *db = apart->db;
    db_begin(db, false);
    db_run(db, "meta_add", "si", "derive_workers", INT64_C(1));
    if (!db_commit(db))
        return;
    if (!db_open(&apart->pin, path, SQLITE_OPEN_READONLY) ||
        !db_exec(&apart->pin, "BEGIN; PRAGMA schema_version"))
        db_fail(db, apart->pin.error, "%s", apart->pin.message);
}

/* The worker keeps this thread's signals blocked, so one for the whole group passes it by. */
static int worker_spawn(struct apart *apart, const struct worker_order *order)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) < 0)
        return errno;
    apart->fd = fds[0];
    int err = send(fds[0], order, sizeof *order, MSG_NOSIGNAL) < 0 ? errno : 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fds[1], STDIN_FILENO);
    char *argv[] = {"compilogd", DERIVE_WORKER_FLAG, NULL};
    pid_t pid = 0;
    if (!err)
        err = posix_spawn(&pid, "/proc/self/exe", &actions, NULL, argv, environ);
    apart->pid = err ? 0 : pid;
    posix_spawn_file_actions_destroy(&actions);
    close(fds[1]);
    return err;
}

struct apart *apart_start(struct db *db, const struct job *job, int64_t work_limit)
{
    struct apart *apart = memory_require(malloc(sizeof *apart));
    *apart = (struct apart){.db = db, .fd = -1};
    struct worker_order order = {.job = *job, .work_limit = work_limit};
    snprintf(order.database, sizeof order.database, "%s", sqlite3_db_filename(db->handle, "main"));
    snapshot_pin(apart, order.database);
    int err = db->error ? 0 : worker_spawn(apart, &order);
    if (err)
        db_fail(db, SQLITE_CANTOPEN, "cannot start a worker: %s", strerror(err));
    sqlite3_rollback_hook(db->handle, rollback_note, apart);
    if (!db->error)
        return apart;
    apart_free(apart);
    return NULL;
}

/* Returns its wait status. */
static int worker_end(struct apart *apart)
{
    int status = 0;
    if (apart->pid) {
        kill(apart->pid, SIGKILL);
        waitpid(apart->pid, &status, 0);
    }
    apart->pid = 0;
    return status;
}

void apart_free(struct apart *apart)
{
    if (!apart)
        return;
    worker_end(apart);
    if (apart->fd >= 0)
        close(apart->fd);
    sqlite3_rollback_hook(apart->db->handle, NULL, NULL);
    db_close(&apart->pin);
    buf_free(&apart->input);
    free(apart);
}

/* Returns the length of the first message, with its NUL; 0 if it is not whole; -1 at the end. */
static ssize_t message_await(struct apart *apart)
{
    struct buf *input = &apart->input;
    for (int wait_ms = WAIT_MS;; wait_ms = 0) {
        buf_reserve(input, READ_BYTES);
        const char *start = memory_span(input).data;
        const char *end = memchr(start + apart->searched, '\0', input->len - apart->searched);
        apart->searched = end ? 0 : input->len;
        if (end)
            return end - start + 1;
        if (poll(&(struct pollfd){apart->fd, POLLIN, 0}, 1, wait_ms) <= 0)
            return 0;
        ssize_t got = read(apart->fd, input->data + input->len, READ_BYTES);
        if (got <= 0)
            return -1;
        input->len += (size_t)got;
    }
}

static enum apart_state death_describe(struct apart *apart, struct job_failure *failure)
{
    int status = worker_end(apart);
    *failure = (struct job_failure){.code = SQLITE_ERROR, .script = "worker"};
    snprintf(failure->message, sizeof failure->message, "the process that derived it died: %s",
             WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "out of memory");
    return APART_DIED;
}

static enum apart_state failure_parse(const char *text, struct job_failure *failure)
{
    char *script;
    failure->code = (int)strtol(text, &script, 10);
    script += *script != '\0';
    int len = (int)strcspn(script, "\n");
    snprintf(failure->script, sizeof failure->script, "%.*s", len, script);
    snprintf(failure->message, sizeof failure->message, "%s", script + len + (script[len] != '\0'));
    return APART_FAILED;
}

enum apart_state apart_poll(struct apart *apart, struct job_failure *failure)
{
    struct db *db = apart->db;
    if (apart->rolled_back)
        return APART_VOID;
    ssize_t len = message_await(apart);
    if (len <= 0)
        return len ? death_describe(apart, failure) : APART_RUNNING;
    char type = apart->input.data[0];
    if (type == WORKER_FAILED)
        return failure_parse(apart->input.data + 1, failure);

    db_begin(db, false);
    if (type == WORKER_PIECE)
        db_run(db, "piece_add", "s", apart->input.data + 1);
    else
        db_run(db, "meta_set", "si", "pieces_whole", INT64_C(1));
    if (!db_commit(db))
        return APART_VOID;
    buf_consume(&apart->input, (size_t)len);
    return type == WORKER_PIECE ? APART_RUNNING : APART_DONE;
}

void apart_apply(struct db *db)
{
    if (db_run(db, "meta_get", "s", "pieces_whole"))
        db_exec_result(db, db_query(db, "piece_first", ""));
    db_run(db, "piece_remove", "");
}
