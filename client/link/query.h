/*
 * query.h: a client of the query socket. A session connects when it is first used, and again
 * whenever it must. It is for one thread, and never prints: after a failure, see query_error().
 */
#ifndef CLIENT_LINK_QUERY_H
#define CLIENT_LINK_QUERY_H

#include "client/link/collector.h"
#include "common/embedded.h"

#include <jansson.h>
#include <stdint.h>

/* The clients' part of sql/, by paths such as "cli/runs.sql". */
extern const struct embedded_file client_sql[];

/* The text of one of those files. Aborts if there is none, which is a bug. */
const char *query_text(const char *path);

struct query_session;

/* Borrows `collector` for the session's life. */
struct query_session *query_session_new(const struct collector *collector);
/* Another session with the same collector and timeout, as for a second thread. */
struct query_session *query_session_beside(const struct query_session *session);
void query_session_free(struct query_session *session);

/*
 * The deadline of later calls, after which a collector that is frozen is given up on too. 0, the
 * default, leaves a statement's deadline to the collector.
 */
void query_set_timeout(struct query_session *session, int64_t timeout_ms);

/*
 * What in_scope() lets through in later statements: an object with any of the members of struct
 * scope in daemon/query/words.h, which this takes. NULL, the default, is everything.
 */
void query_set_scope(struct query_session *session, json_t *scope);
json_t *query_scope(const struct query_session *session);

/* Whether all that was sent or spooled has been stored and derived within that time. */
bool query_catch_up(struct query_session *session, int64_t patience_us);

/*
 * Each callback borrows an array, and returns 0 to go on or -errno to cancel. `columns` may be
 * NULL. A repeated column name gets a suffix, as in "id:1". A callback must not use the session.
 */
struct query_sink {
    int (*columns)(void *context, json_t *names);
    int (*row)(void *context, json_t *values);
    void *context;
};

/* Runs one statement. Takes `params`, an object or NULL. Returns 0 or -errno. */
int query_stream(struct query_session *session, const char *sql, json_t *params,
                 const struct query_sink *sink);

/*
 * Has another worker begin on a statement, for the next call that runs the same one. Takes
 * `params`. An answer grows old, so forget those that no call came for.
 */
void query_ahead(struct query_session *session, const char *sql, json_t *params);
void query_forget_ahead(struct query_session *session);

/* Has the worker for query_ahead() start when the session's own does. */
void query_expect_ahead(struct query_session *session);

/* The whole answer as a new array of objects, or NULL. Takes `params`. */
json_t *query_rows(struct query_session *session, const char *sql, json_t *params);

/* Sends a request such as {"command":"status"} and returns the reply, or NULL. Takes `request`. */
json_t *query_command(struct query_session *session, json_t *request);

/* Why the last call failed, in one or more lines, and the byte of the statement at fault or -1. */
const char *query_error(const struct query_session *session);
int64_t query_error_offset(const struct query_session *session);

/* A column of a row from query_rows(). NULL reads as 0 and as "". */
int64_t row_integer(const json_t *row, const char *column);
double row_number(const json_t *row, const char *column);
const char *row_text(const json_t *row, const char *column);
bool row_is_null(const json_t *row, const char *column);

/* A new JSON string from any bytes, such as an argument, repaired as the collector would. */
json_t *query_string(const char *text);

#endif
