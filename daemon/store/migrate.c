/* migrate.c: opens the database and updates its schema. Runs before the writer starts. */
#include "daemon/store/migrate.h"

#include "common/str.h"
#include "daemon/base/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define APPLICATION_ID 0x436d4c67 /* "CmLg" */
#define MIGRATIONS "migrations/"

/* Checking reads every page, so only a file that keeps the start quick gets it. */
#define CHECK_MAX_BYTES (INT64_C(64) << 20)

/* The page size and auto_vacuum must be set before WAL mode, and count only in a new file. */
static const char new_file_settings[] = "PRAGMA page_size = 4096;"
                                        "PRAGMA auto_vacuum = INCREMENTAL;";

static const char writer_settings[] = "PRAGMA journal_mode = WAL;"
                                      "PRAGMA journal_size_limit = 33554432;"
                                      "PRAGMA secure_delete = OFF;"
                                      "PRAGMA temp_store = MEMORY;"
                                      "PRAGMA cache_size = -8192;";

static long migration_number(const struct embedded_file *file)
{
    return text_starts(file->path, MIGRATIONS) ? strtol(file->path + strlen(MIGRATIONS), NULL, 10)
                                               : 0;
}

static long version_newest(void)
{
    long newest = 0;
    for (const struct embedded_file *file = daemon_sql; file->path; file++)
        if (migration_number(file) > newest)
            newest = migration_number(file);
    return newest;
}

static void pages_check(struct db *db)
{
    if (db_sizes(db).file_bytes > CHECK_MAX_BYTES)
        return;
    sqlite3_stmt *check = db_query(db, "file_check", "");
    while (db_row(db, check)) {
        const char *verdict = (const char *)sqlite3_column_text(check, 0);
        if (verdict && strcmp(verdict, "ok") != 0)
            db_fail(db, SQLITE_CORRUPT, "database disk image is malformed");
    }
}

/* Reads only. Returns the file's version. */
static long file_inspect(struct db *db)
{
    long version = 0;
    sqlite3_stmt *identity = db_query(db, "file_identity", "");
    while (db_row(db, identity)) {
        version = (long)sqlite3_column_int64(identity, 1);
        bool empty = version == 0 && sqlite3_column_int64(identity, 2) == 0;
        if (version > version_newest())
            db_fail(db, SQLITE_ERROR,
                    "it is from a newer version of compilog (format %ld; this one reads up to "
                    "%ld). Upgrade compilog, or use another directory",
                    version, version_newest());
        else if (!empty && sqlite3_column_int64(identity, 0) != APPLICATION_ID)
            db_fail(db, SQLITE_ERROR,
                    "it is not a compilog database. Move it away, or use another directory");
    }
    pages_check(db);

    int primary = db->error & 0xff;
    if (primary == SQLITE_CORRUPT || primary == SQLITE_NOTADB) {
        size_t len = strlen(db->message);
        snprintf(db->message + len, sizeof db->message - len,
                 ". It is corrupt and was left untouched: restore a backup, salvage it with "
                 "sqlite3's .recover, or move it and its -wal file away to start afresh");
    }
    return version;
}

static void migration_apply(struct db *db, const struct embedded_file *file)
{
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %ld;",
             APPLICATION_ID, migration_number(file));
    db_begin(db, true);
    db_exec(db, file->text);
    db_exec(db, stamp);
    db_commit(db);
}

bool migrate_open(struct db *db, const char *path)
{
    if (!db_open(db, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE))
        return false;

    /* Closing would checkpoint into a file that may turn out not to be ours to change. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    long version = file_inspect(db);
    if (db->error)
        return false;
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    /* Readers who cannot write the directory need the WAL files to stay after we stop. */
    int persist = 1;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
    if (!version)
        db_exec(db, new_file_settings);
    db_exec(db, writer_settings);

    for (const struct embedded_file *file = daemon_sql; file->path && !db->error; file++) {
        if (migration_number(file) <= version)
            continue;
        if (version)
            log_write(LOG_NOTICE, "upgrading the database: %s", file->path);
        migration_apply(db, file);
    }
    return !db->error;
}

int64_t migrate_hash(const struct embedded_file *files, const char *folder)
{
    XXH64_hash_t hash = 0;
    for (const struct embedded_file *file = files; file->path; file++) {
        if (!strstr(file->path, folder))
            continue;
        hash = XXH3_64bits_withSeed(file->path, strlen(file->path), hash);
        hash = XXH3_64bits_withSeed(file->text, file->len, hash);
    }
    return (int64_t)hash;
}

bool migrate_views(struct db *db)
{
    int64_t hash = migrate_hash(daemon_sql, "/views/");
    if (db_run(db, "meta_get", "s", "views_hash") == hash)
        return !db->error;

    db_begin(db, true);
    for (const struct embedded_file *file = daemon_sql; file->path; file++) {
        if (!embedded_is_in(file, "views"))
            continue;
        const char *name = embedded_name(file);
        db_exec_result(db,
                       db_query(db, "drop_views", "t", (struct span){name, strcspn(name, ".")}));
        db_exec(db, file->text);
    }
    db_run(db, "meta_set", "si", "views_hash", hash);
    return db_commit(db);
}
