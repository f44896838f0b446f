/* words.h: the SQL functions with which findings are chosen and worded. sql/README.md lists them.
 */
#ifndef DAEMON_QUERY_WORDS_H
#define DAEMON_QUERY_WORDS_H

#include <jansson.h>
#include <sqlite3.h>
#include <stdint.h>

/* The part of a run that a request asks about. */
struct scope {
    int64_t since_us;
    int64_t until_us;
    int64_t process_id; /* 0 for all */
};

/* From a request's "scope". Without one, the whole run. */
struct scope scope_of(const json_t *asked);

/* Borrows `scope` for the life of `db`. Returns an SQLite result code. */
int words_register(sqlite3 *db, struct scope *scope);

#endif
