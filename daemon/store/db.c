/* db.c: one SQLite connection. Each is used by one thread at a time. */
#include "daemon/store/db.h"

#include "common/str.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void db_library_start(void)
{
    /* Memory statistics take a global lock at each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, -1);
    /* Otherwise each scratch table of each statement starts by allocating twenty pages. */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
}

bool db_open(struct db *db, const char *path, int flags)
{
    flags |= SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
    if (!db_check(db, sqlite3_open_v2(path, &db->handle, flags, NULL)))
        return false;
    /* Or a statement that compares a parameter with a partial index is planned anew at each run. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    return db_check(db, sqlite3_busy_timeout(db->handle, DB_BUSY_MS));
}

void db_rest(struct db *db)
{
    while (db->statement_count)
        sqlite3_finalize(db->statements[--db->statement_count].statement);
}

void db_close(struct db *db)
{
    db_rest(db);
    sqlite3_close(db->handle);
    db->handle = NULL;
}

void db_fail(struct db *db, int code, const char *format, ...)
{
    if (db->error)
        return;
    db->error = code;
    va_list args;
    va_start(args, format);
    vsnprintf(db->message, sizeof db->message, format, args);
    va_end(args);
}

bool db_check(struct db *db, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || db->error)
        return !db->error;

    int primary = code & 0xff;
    int cause = primary == SQLITE_FULL ? ENOSPC : 0;
    if (primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN)
        cause = sqlite3_system_errno(db->handle);
    const char *text = sqlite3_errcode(db->handle) == SQLITE_OK ? sqlite3_errstr(code)
                                                                : sqlite3_errmsg(db->handle);
    if (cause)
        db_fail(db, code, "%s (%s)", text, strerror(cause));
    else
        db_fail(db, code, "%s", text);
    return false;
}

bool db_error_is_logical(const struct db *db)
{
    int primary = db->error & 0xff;
    return primary == SQLITE_ERROR || primary == SQLITE_CONSTRAINT || primary == SQLITE_MISMATCH ||
           primary == SQLITE_TOOBIG || primary == SQLITE_RANGE || primary == SQLITE_INTERRUPT ||
           primary == SQLITE_LOCKED;
}

void db_reset(struct db *db)
{
    for (size_t i = 0; i < db->statement_count; i++)
        sqlite3_reset(db->statements[i].statement);
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    db->error = 0;
}

struct span db_sql(const char *name)
{
    char marker[64];
    size_t len = (size_t)snprintf(marker, sizeof marker, "\n-- name: %s\n", name);
    for (const struct embedded_file *file = daemon_sql; file->path; file++) {
        bool named = text_starts(file->path, "store/") || text_starts(file->path, "query/") ||
                     strstr(file->path, "/derive/named/");
        const char *start = named ? strstr(file->text, marker) : NULL;
        if (start) {
            const char *end = strstr(start + len, "\n\n");
            return end ? (struct span){start + len, (size_t)(end - start) - len}
                       : span_of(start + len);
        }
    }
    assert(!"no statement has this name");
    return span_of("");
}

static sqlite3_stmt *statement_named(struct db *db, const char *name)
{
    for (size_t i = 0; i < db->statement_count; i++)
        if (db->statements[i].name == name)
            return db->statements[i].statement;

    assert(db->statement_count < DB_MAX_STATEMENTS);
    struct span sql = db_sql(name);
    sqlite3_stmt *statement = NULL;
    if (!db_check(db, sqlite3_prepare_v3(db->handle, sql.data, (int)sql.len,
                                         SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
        return NULL;
    db->statements[db->statement_count].name = name;
    db->statements[db->statement_count++].statement = statement;
    return statement;
}

static sqlite3_stmt *statement_bind(struct db *db, const char *name, const char *types,
                                    va_list args)
{
    sqlite3_stmt *statement = db->error ? NULL : statement_named(db, name);
    for (int i = 1; statement && *types; i++, types++) {
        if (*types == 'i') {
            db_check(db, sqlite3_bind_int64(statement, i, va_arg(args, int64_t)));
            continue;
        }
        struct span bytes =
            *types == 's' ? span_of(va_arg(args, const char *)) : va_arg(args, struct span);
        db_check(db, *types == 'b' ? sqlite3_bind_blob64(statement, i, bytes.data, bytes.len, NULL)
                                   : sqlite3_bind_text64(statement, i, bytes.data, bytes.len, NULL,
                                                         SQLITE_UTF8));
    }
    return statement;
}

sqlite3_stmt *db_query(struct db *db, const char *name, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    sqlite3_stmt *statement = statement_bind(db, name, types, args);
    va_end(args);
    return statement;
}

bool db_row(struct db *db, sqlite3_stmt *statement)
{
    int code = db->error ? SQLITE_DONE : sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    db_check(db, code);
    sqlite3_reset(statement);
    return false;
}

int64_t db_run(struct db *db, const char *name, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    sqlite3_stmt *statement = statement_bind(db, name, types, args);
    va_end(args);

    if (!db_row(db, statement))
        return 0;
    int64_t value = sqlite3_column_int64(statement, 0);
    while (db_row(db, statement))
        continue;
    return value;
}

bool db_exec(struct db *db, const char *sql)
{
    return !db->error && db_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

void db_exec_result(struct db *db, sqlite3_stmt *statement)
{
    if (!db_row(db, statement))
        return;
    /* The schema cannot change while a statement still reads it. */
    char *script = sqlite3_mprintf("%s", sqlite3_column_text(statement, 0));
    sqlite3_reset(statement);
    if (db_check(db, script ? SQLITE_OK : SQLITE_NOMEM))
        db_exec(db, script);
    sqlite3_free(script);
}

bool db_begin(struct db *db, bool durable)
{
    db_exec(db, durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    db_run(db, "begin", "");
    return !db->error;
}

bool db_commit(struct db *db)
{
    db_run(db, "commit", "");
    return !db->error;
}

struct db_sizes db_sizes(struct db *db)
{
    struct db_sizes sizes = {0};
    sqlite3_stmt *pages = db_query(db, "file_pages", "");
    while (db_row(db, pages)) {
        int64_t page_bytes = sqlite3_column_int64(pages, 0);
        sizes.file_bytes = page_bytes * sqlite3_column_int64(pages, 1);
        sizes.free_bytes = page_bytes * sqlite3_column_int64(pages, 2);
    }
    return sizes;
}
