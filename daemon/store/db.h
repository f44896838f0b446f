/*
 * db.h: one SQLite connection, its named statements, and its first failure.
 *
 * A failure is sticky: later calls do nothing until db_reset(). A transaction is therefore
 * written as plain steps, and checked once, at db_commit().
 */
#ifndef DAEMON_STORE_DB_H
#define DAEMON_STORE_DB_H

#include "common/embedded.h"
#include "common/span.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* The files under sql/ that the daemon runs. */
extern const struct embedded_file daemon_sql[];

enum {
    DB_MAX_STATEMENTS = 192,
    DB_MESSAGE_BYTES = 320,
    DB_BUSY_MS = 2000
};

struct db {
    sqlite3 *handle;
    int error; /* an extended SQLite code, or 0 */
    char message[DB_MESSAGE_BYTES];
    size_t statement_count;
    struct {
        const char *name;
        sqlite3_stmt *statement;
    } statements[DB_MAX_STATEMENTS];
};

/* Process-wide settings. Call once, before any other SQLite call. */
void db_library_start(void);

/* Opens `path` with SQLITE_OPEN_* `flags`. Needs db_close() even when it fails. */
bool db_open(struct db *db, const char *path, int flags);
void db_close(struct db *db);

/* Frees the named statements. They come back when needed. */
void db_rest(struct db *db);

/* Notes `code` unless it means success. Returns whether the connection is still sound. */
bool db_check(struct db *db, int code);
void db_fail(struct db *db, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whether the failure lies with the SQL or its input, and not with the disk or the file. */
bool db_error_is_logical(const struct db *db);

/* Rolls back, and forgets the failure. */
void db_reset(struct db *db);

/* The text that follows "-- name: `name`" in sql/store or sql/query. */
struct span db_sql(const char *name);

/*
 * Binds the named statement and returns it for db_row(). `name` must be a literal. `types` has a
 * letter for each argument: i int64_t, s C string, t and b struct span as text and blob. The
 * arguments are borrowed until the rows are read.
 */
sqlite3_stmt *db_query(struct db *db, const char *name, const char *types, ...);

/* Steps to the next row. A caller that leaves early must sqlite3_reset(). */
bool db_row(struct db *db, sqlite3_stmt *statement);

/* Runs the named statement to its end. Returns the first value that it gave, or 0. */
int64_t db_run(struct db *db, const char *name, const char *types, ...);

/* Runs any number of statements. */
bool db_exec(struct db *db, const char *sql);

/* Runs the script that `statement`, from db_query(), returns. */
void db_exec_result(struct db *db, sqlite3_stmt *statement);

/* A commit that is not `durable` skips the fsync. Only what can be done again may be so. */
bool db_begin(struct db *db, bool durable);
bool db_commit(struct db *db);

struct db_sizes {
    int64_t file_bytes;
    int64_t free_bytes;
};
struct db_sizes db_sizes(struct db *db);

#endif
