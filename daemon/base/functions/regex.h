/* regex.h: the regular-expression functions, for functions.c. */
#ifndef DAEMON_BASE_FUNCTIONS_REGEX_H
#define DAEMON_BASE_FUNCTIONS_REGEX_H

#include "common/buf.h"

#include <sqlite3.h>

/* The flags of a function whose result depends on its arguments alone. */
#define FUNCTION_PURE (SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS)

/* Returns an SQLite result code. */
int regex_register(sqlite3 *db);

/* Makes `text` the function's result, or reports its failed allocation, and frees it. */
void function_return_text(sqlite3_context *context, struct buf *text);

#endif
