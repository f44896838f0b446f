/*
 * functions.h: what SQL functions have in common, and those that every connection has.
 * sql/README.md says where each may be used, and docs/reference/views.md what the public ones give.
 */
#ifndef DAEMON_BASE_FUNCTIONS_FUNCTIONS_H
#define DAEMON_BASE_FUNCTIONS_FUNCTIONS_H

#include "common/buf.h"
#include "common/span.h"

#include <sqlite3.h>
#include <xxhash.h>

/* The flags of a function whose result depends on its arguments alone. */
#define FUNCTION_PURE (SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS)

/* Lists of these end with a NULL name. */
struct function {
    const char *name;
    int argc;
    void (*call)(sqlite3_context *context, int argc, sqlite3_value **argv);
};

extern const struct function plain_functions[];

/* A JSON object that says of each file that differs: changed, touched, added or removed. */
void sql_listing_changes(sqlite3_context *context, int argc, sqlite3_value **argv);

/* Adds pure functions, with `data` as their user data. Returns an SQLite result code. */
int functions_register(sqlite3 *db, const struct function *list, void *data);

/* An argument as text. It is absent for NULL. */
struct span function_text(sqlite3_value *value);

/* Makes `text` the function's result, or reports its failed allocation, and frees it. */
void function_return_text(sqlite3_context *context, struct buf *text);

/* What the SQL function digest() gives. */
XXH128_canonical_t digest_of(struct span text);

#endif
