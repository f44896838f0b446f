/*
 * sandbox.c: what a query may do. A read-only connection still allows ATTACH and VACUUM INTO, so
 * an authorizer lets through only what is listed here.
 */
#include "daemon/query/sandbox.h"

#include "daemon/base/functions/regex.h"
#include "daemon/query/computed.h"
#include "daemon/query/shelf.h"
#include "daemon/store/blob_functions.h"

#include <strings.h>

/* Pragmas that only report, whatever their argument. */
static const char *const describing_pragmas[] = {
    "table_info",  "table_xinfo",     "table_list",       "index_list",
    "index_info",  "index_xinfo",     "foreign_key_list", "integrity_check",
    "quick_check", "compile_options", "function_list",    "collation_list",
    NULL,
};

/* Pragmas that report when given no argument. */
static const char *const valued_pragmas[] = {
    "user_version",   "application_id", "schema_version", "page_size", "page_count",
    "freelist_count", "auto_vacuum",    "encoding",       NULL,
};

static const char *const forbidden_functions[] = {"load_extension", "fts3_tokenizer", NULL};

static bool is_listed(const char *const *names, const char *name)
{
    while (*names && name && strcasecmp(*names, name) != 0)
        names++;
    return *names && name;
}

static const char *action_fault(int action, const char *first, const char *second)
{
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return NULL;
    case SQLITE_FUNCTION:
        return is_listed(forbidden_functions, second) ? "this function" : NULL;
    case SQLITE_PRAGMA:
        return is_listed(describing_pragmas, first) || (!second && is_listed(valued_pragmas, first))
                   ? NULL
                   : "this pragma";
    case SQLITE_UPDATE:
        /* SQLite asks this when it first sets up json_each and its like. Nothing is written. */
        return strcmp(first, "sqlite_master") == 0 ? NULL : "writing";
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
        return "ATTACH";
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
        return "a transaction";
    default:
        return "writing";
    }
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)schema;
    (void)view;
    const char *fault = action_fault(action, first, second);
    if (fault)
        ((struct sandbox *)context)->denied = fault;
    return fault ? SQLITE_DENY : SQLITE_OK;
}

bool sandbox_open(struct sandbox *sandbox, const char *path)
{
    struct db *db = &sandbox->db;
    if (!db_open(db, path, SQLITE_OPEN_READONLY) ||
        !db_check(db, functions_register(db->handle, plain_functions, NULL)) ||
        !db_check(db, functions_register(db->handle, regex_functions, NULL)))
        return false;
    sandbox->blobs = blobs_new(db);
    blob_functions_register(sandbox->blobs);
    db_run(db, "whole_events", "");
    db_exec_result(db, db_query(db, "whole_views", ""));
    db_check(db, words_register(db->handle, &sandbox->scope));
    computed_register(db);
    /* It would show the statements of earlier sessions. */
    sqlite3_create_module(db->handle, "sqlite_stmt", NULL, NULL);
    db_exec(db, "PRAGMA cache_size = -16384; PRAGMA query_only = ON");
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_limit(db->handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(db->handle, authorize, sandbox);
    return !db->error;
}

void sandbox_close(struct sandbox *sandbox)
{
    shelf_clear();
    db_close(&sandbox->db);
    blobs_free(sandbox->blobs);
}

static bool rest_is_empty(struct db *db, const char *rest)
{
    sqlite3_stmt *second = NULL;
    bool empty = sqlite3_prepare_v2(db->handle, rest, -1, &second, NULL) == SQLITE_OK && !second;
    sqlite3_finalize(second);
    return empty;
}

static sqlite3_stmt *statement_vet(struct sandbox *sandbox, const char *sql, int *offset)
{
    struct db *db = &sandbox->db;
    sqlite3_stmt *statement = NULL;
    const char *rest = NULL;
    sandbox->denied = NULL;

    int code = sqlite3_prepare_v2(db->handle, sql, -1, &statement, &rest);
#if SQLITE_VERSION_NUMBER >= 3038000
    if (code != SQLITE_OK && (size_t)sqlite3_error_offset(db->handle) <= strlen(sql))
        *offset = sqlite3_error_offset(db->handle);
#endif
    if (statement && !sqlite3_stmt_readonly(statement))
        sandbox->denied = "writing";
    if (sandbox->denied)
        db_fail(db, SQLITE_AUTH, "%s is not allowed: queries are read-only", sandbox->denied);
    if (db_check(db, code) && !statement)
        db_fail(db, SQLITE_ERROR, "there is no statement to run");
    if (!db->error && !rest_is_empty(db, rest)) {
        db_fail(db, SQLITE_ERROR, "only one statement is allowed at a time");
        *offset = (int)(rest - sql + (ptrdiff_t)strspn(rest, " \t\r\n"));
    }
    if (!db->error)
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}

sqlite3_stmt *sandbox_prepare(struct sandbox *sandbox, const char *sql, int *offset)
{
    *offset = -1;
    sqlite3_stmt *statement = shelf_take(sql);
    return statement ? statement : statement_vet(sandbox, sql, offset);
}
