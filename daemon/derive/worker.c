/*
 * worker.c: runs one job on a snapshot of the store, and tells the writer each row that it changed.
 *
 * SQLite has one write lock, and steps must read what they wrote. So this process opens the files
 * read-only and with no locks, lets SQLite believe that they are its own, and never commits: its
 * changes stay in its page cache. The writer keeps the snapshot's pages in place meanwhile.
 */
#include "daemon/derive/worker.h"

#include "daemon/base/functions/functions.h"
#include "daemon/base/functions/work.h"
#include "daemon/base/memory.h"
#include "daemon/derive/replay.h"
#include "daemon/derive/scripts.h"
#include "daemon/store/blob_functions.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define MEMORY_BYTES (UINT64_C(2) << 30)

/* A CPU second for this much counted work is ten times what a slow machine needs. */
#define WORK_PER_CPU_SECOND INT64_C(50000000)

enum {
    PIECE_BYTES = 256 << 10,
    CPU_SPARE_SECONDS = 10
};

static const char snapshot_settings[] = "PRAGMA locking_mode = EXCLUSIVE;"
                                        "PRAGMA cache_spill = OFF;"
                                        "PRAGMA temp_store = MEMORY;"
                                        "PRAGMA cache_size = -8192;";

struct worker {
    struct db db;
    struct shapes shapes;
    struct buf piece;
};

static int snapshot_file_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                              int *out_flags)
{
    (void)vfs;
    sqlite3_vfs *unlocked = sqlite3_vfs_find("unix-none");
    int reading = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) | SQLITE_OPEN_READONLY;
    if (out_flags)
        *out_flags = flags;
    return unlocked->xOpen(unlocked, path, file, reading, NULL);
}

static int snapshot_file_delete(sqlite3_vfs *vfs, const char *path, int sync)
{
    (void)vfs;
    (void)path;
    (void)sync;
    return SQLITE_IOERR_DELETE;
}

static void snapshot_open(struct db *db, const char *path)
{
    static sqlite3_vfs snapshot;
    db_library_start();
    snapshot = *sqlite3_vfs_find("unix-none");
    snapshot.zName = "snapshot";
    snapshot.xOpen = snapshot_file_open;
    snapshot.xDelete = snapshot_file_delete;
    sqlite3_vfs_register(&snapshot, true);
    if (db_open(db, path, SQLITE_OPEN_READWRITE) && db_exec(db, snapshot_settings))
        db_check(db, functions_register(db->handle));
}

/* Whoever has stopped listening wants no result. */
static void message_send(enum worker_message type, const char *text)
{
    if (dprintf(STDIN_FILENO, "%c%s%c", type, text, '\0') < 0)
        _exit(EXIT_FAILURE);
}

static _Noreturn void failure_send(const struct job_failure *failure)
{
    char text[sizeof *failure + 16];
    snprintf(text, sizeof text, "%d\n%s\n%s", failure->code, failure->script, failure->message);
    message_send(WORKER_FAILED, text);
    _exit(EXIT_SUCCESS);
}

static void piece_send(struct worker *worker)
{
    message_send(WORKER_PIECE, memory_span(&worker->piece).data);
    buf_clear(&worker->piece);
}

static void row_changes(void *context, sqlite3 *handle, int operation, const char *schema,
                        const char *name, sqlite3_int64 old_id, sqlite3_int64 new_id)
{
    (void)old_id;
    (void)new_id;
    struct worker *worker = context;
    const struct shape *table = shapes_find(&worker->shapes, schema, name);
    if (!table)
        return;
    size_t before = worker->piece.len;
    if (!replay_write(&worker->piece, handle, table, operation)) {
        struct job_failure failure = {.code = SQLITE_TOOBIG};
        snprintf(failure.script, sizeof failure.script, "%s", name);
        snprintf(failure.message, sizeof failure.message, "it makes a row of more than %d MiB",
                 JOB_ROW_BYTES >> 20);
        failure_send(&failure);
    }
    work_charge((int64_t)(worker->piece.len - before) * WORK_PER_WRITTEN_BYTE);
    if (worker->piece.len >= PIECE_BYTES)
        piece_send(worker);
}

static void limits_set(int64_t work_limit)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    rlim_t seconds = (rlim_t)(CPU_SPARE_SECONDS + work_limit / WORK_PER_CPU_SECOND);
    if (work_limit)
        setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
#ifndef COMPILOG_SANITIZED
    setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_BYTES, MEMORY_BYTES});
#endif
}

int derive_worker_main(const struct embedded_file *files)
{
    static struct worker worker;
    struct worker_order order;
    if (recv(STDIN_FILENO, &order, sizeof order, MSG_WAITALL) != sizeof order)
        _exit(EXIT_FAILURE);
    order.database[sizeof order.database - 1] = '\0';
    limits_set(order.work_limit);

    struct db *db = &worker.db;
    snapshot_open(db, order.database);
    blob_functions_register(blobs_new(db));
    struct scripts *scripts = scripts_new(db, files);
    shapes_load(&worker.shapes, db);
    scripts_wake(scripts);
    db_run(db, "begin", "");
    /* Whatever failed so far, it was not the job. */
    struct job_failure failure = {.code = SQLITE_CANTOPEN};
    memcpy(failure.message, db->message, sizeof failure.message);
    if (db->error)
        failure_send(&failure);

    sqlite3_preupdate_hook(db->handle, row_changes, &worker);
    scripts_run(scripts, &order.job, (struct job_limits){order.work_limit, 0, INT_MAX}, &failure);
    if (failure.code)
        failure_send(&failure);
    replay_write_mark(&worker.piece, &order.job, work_done());
    piece_send(&worker);
    message_send(WORKER_DONE, "");
    _exit(EXIT_SUCCESS);
}
