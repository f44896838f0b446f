/* query.c: a client of the query socket. */
#include "client/link/query.h"

#include "client/link/ahead.h"
#include "client/link/incumbent.h"
#include "client/link/line.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/utf8.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Well inside the time after which the collector closes an idle session. */
#define REUSE_WITHIN_US (3 * US_PER_SECOND)
/* A connection that ends this soon, with no answer, was not ended by the statement's deadline. */
#define PROMPT_CLOSE_US (200 * US_PER_MS)

/* How much longer than a statement's deadline we wait for the collector to report it. */
#define GRACE_US (3 * US_PER_SECOND)

enum {
    STATEMENT_ATTEMPTS = 2
};

struct query_session {
    const struct collector *collector;
    struct channel channel;
    struct ahead *ahead;
    bool expects_ahead;
    int64_t used_us;
    int64_t timeout_ms;
    int64_t deadline_us;
    json_t *scope;
    struct buf error;
    int64_t error_offset;
};

const char *query_text(const char *path)
{
    const struct embedded_file *file = embedded_find(client_sql, path);
    if (!file) {
        fprintf(stderr, "sql/%s was not built into this program\n", path);
        abort();
    }
    return file->text;
}

struct query_session *query_session_new(const struct collector *collector)
{
    struct query_session *session = memory_zeroed(1, sizeof *session);
    session->collector = collector;
    session->channel.fd = -1;
    return session;
}

struct query_session *query_session_beside(const struct query_session *session)
{
    struct query_session *other = query_session_new(session->collector);
    other->timeout_ms = session->timeout_ms;
    return other;
}

void query_session_free(struct query_session *session)
{
    if (!session)
        return;
    channel_close(&session->channel);
    ahead_drop_all(&session->ahead);
    json_decref(session->scope);
    buf_free(&session->error);
    free(session);
}

void query_set_timeout(struct query_session *session, int64_t timeout_ms)
{
    session->timeout_ms = timeout_ms;
}

void query_set_scope(struct query_session *session, json_t *scope)
{
    json_decref(session->scope);
    session->scope = scope;
}

json_t *query_scope(const struct query_session *session)
{
    return session->scope;
}

bool query_catch_up(struct query_session *session, int64_t patience_us)
{
    struct buf why = {0};
    int err = collector_sync(session->collector, clock_steady_us() + patience_us, &why);
    buf_free(&why);
    return err == 0;
}

const char *query_error(const struct query_session *session)
{
    return buf_text(&session->error);
}

int64_t query_error_offset(const struct query_session *session)
{
    return session->error_offset;
}

static void begin_call(struct query_session *session)
{
    buf_clear(&session->error);
    session->error_offset = -1;
    session->deadline_us = NO_DEADLINE;
    if (session->timeout_ms)
        session->deadline_us = clock_steady_us() + session->timeout_ms * US_PER_MS + GRACE_US;
}

static int channel_open(struct query_session *session, struct channel *channel)
{
    static const char opening[] = "{\"command\":\"sql\"}\n";
    channel_close(channel);
    int fd = collector_connect(session->collector, COLLECTOR_QUERY, session->deadline_us,
                               &session->error);
    if (fd < 0)
        return fd;
    channel->fd = fd;
    if (!session->collector->may_be_older &&
        incumbent_is_older(session->collector, fd, session->deadline_us, &session->error)) {
        channel_close(channel);
        return -EPROTONOSUPPORT;
    }
    /* If this fails, so does the read of the answer, which may still hold the collector's reason.
     */
    channel_write(channel, opening, sizeof opening - 1, session->deadline_us);
    return 0;
}

static int connect_if_needed(struct query_session *session)
{
    if (session->channel.fd >= 0 && clock_steady_us() - session->used_us < REUSE_WITHIN_US)
        return 0;
    int err = channel_open(session, &session->channel);
    /* A session that ends at once leaves a worker at rest, and keeps none from anyone else. */
    struct channel spare = {.fd = -1};
    if (!err && session->expects_ahead && channel_open(session, &spare) < 0)
        buf_clear(&session->error);
    channel_close(&spare);
    session->expects_ahead = false;
    return err;
}

static int explain_break(struct query_session *session, int err)
{
    if (err != -EPIPE)
        return collector_explain(err, &session->error);
    buf_puts(&session->error, "the answer was cut off: the query passed its deadline, which "
                              "includes the time to read it, or the collector stopped");
    return err;
}

/* Sends the request and reads the first line of its answer. */
static int ask(struct query_session *session, json_t *request, json_t **first)
{
    for (int attempt = 1;; attempt++) {
        int err = connect_if_needed(session);
        if (err < 0)
            return err;
        int64_t asked_us = clock_steady_us();
        err = channel_send(&session->channel, request, session->deadline_us);
        if (!err || err == -EPIPE)
            err = channel_receive(&session->channel, session->deadline_us, first);
        if (!err)
            return 0;
        if (err != -EPIPE || attempt == STATEMENT_ATTEMPTS ||
            clock_steady_us() - asked_us > PROMPT_CLOSE_US)
            return explain_break(session, err);
        channel_close(&session->channel);
    }
}

static void make_names_unique(json_t *names)
{
    json_t *seen = json_object();
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name) {
        char *unique = memory_format("%s", json_is_string(name) ? json_string_value(name) : "");
        size_t stem = strlen(unique);
        for (int n = 1; json_object_get(seen, unique); n++) {
            char *next = memory_format("%.*s:%d", (int)stem, unique, n);
            free(unique);
            unique = next;
        }
        json_object_set_new(seen, unique, json_true());
        json_array_set_new(names, index, json_string(unique));
        free(unique);
    }
    json_decref(seen);
}

enum answer_state {
    AWAITING_COLUMNS,
    AWAITING_ROWS,
    ANSWERED
};

static int take_line(struct query_session *session, json_t *line, const struct query_sink *sink,
                     enum answer_state *state)
{
    json_t *names = json_object_get(line, "columns");
    int err = 0;
    if (*state == AWAITING_ROWS && json_is_array(line)) {
        err = sink->row(sink->context, line);
    } else if (*state == AWAITING_COLUMNS && json_is_array(names)) {
        *state = AWAITING_ROWS;
        make_names_unique(names);
        err = sink->columns ? sink->columns(sink->context, names) : 0;
    } else if (json_object_get(line, "error")) {
        buf_puts(&session->error, row_text(line, "error"));
        session->error_offset = row_is_null(line, "offset") ? -1 : row_integer(line, "offset");
        return -EINVAL;
    } else if (json_object_get(line, "done")) {
        *state = ANSWERED;
    } else {
        return explain_break(session, -EPROTO);
    }
    if (err < 0)
        buf_printf(&session->error, "cannot pass the answer on: %s", strerror(-err));
    return err;
}

/* Takes `line`, the answer's first, or NULL if that is still to be read. */
static int read_answer(struct query_session *session, struct channel *channel, json_t *line,
                       const struct query_sink *sink)
{
    enum answer_state state = AWAITING_COLUMNS;
    int err = 0;
    for (; !err && state != ANSWERED; line = NULL) {
        err = line ? 0 : channel_receive(channel, session->deadline_us, &line);
        err = err < 0 ? explain_break(session, err) : take_line(session, line, sink, &state);
        json_decref(line);
    }
    return err;
}

static json_t *request_of(const struct query_session *session, const char *sql, json_t *params)
{
    json_t *request = memory_check(json_pack("{s:o, s:o*, s:O*}", "sql", query_string(sql),
                                             "params", params, "scope", session->scope));
    if (session->timeout_ms)
        json_object_set_new(request, "timeout_ms", json_integer(session->timeout_ms));
    return request;
}

void query_ahead(struct query_session *session, const char *sql, json_t *params)
{
    struct channel channel = {.fd = -1};
    begin_call(session);
    channel_open(session, &channel);
    ahead_send(&session->ahead, channel, request_of(session, sql, params));
}

void query_expect_ahead(struct query_session *session)
{
    session->expects_ahead = true;
}

void query_forget_ahead(struct query_session *session)
{
    ahead_drop_all(&session->ahead);
}

int query_stream(struct query_session *session, const char *sql, json_t *params,
                 const struct query_sink *sink)
{
    json_t *request = request_of(session, sql, params);
    struct channel begun;
    int err;
    begin_call(session);
    if (ahead_take(&session->ahead, request, &begun)) {
        err = read_answer(session, &begun, NULL, sink);
        channel_close(&begun);
    } else {
        json_t *first = NULL;
        err = ask(session, request, &first);
        err = err < 0 ? err : read_answer(session, &session->channel, first, sink);
        if (err < 0)
            channel_close(&session->channel);
        session->used_us = clock_steady_us();
    }
    json_decref(request);
    return err;
}

struct gathered {
    json_t *names;
    json_t *rows;
};

static int gather_columns(void *context, json_t *names)
{
    ((struct gathered *)context)->names = json_incref(names);
    return 0;
}

static int gather_row(void *context, json_t *values)
{
    struct gathered *all = context;
    json_t *row = json_object();
    int failed = json_array_append_new(all->rows, row);
    for (size_t i = 0; !failed && i < json_array_size(all->names); i++)
        failed = json_object_set(row, json_string_value(json_array_get(all->names, i)),
                                 json_array_get(values, i));
    return failed ? -ENOMEM : 0;
}

json_t *query_rows(struct query_session *session, const char *sql, json_t *params)
{
    struct gathered all = {.rows = memory_check(json_array())};
    struct query_sink sink = {gather_columns, gather_row, &all};
    int err = query_stream(session, sql, params, &sink);
    json_decref(all.names);
    if (err < 0)
        json_decref(all.rows);
    return err < 0 ? NULL : all.rows;
}

json_t *query_command(struct query_session *session, json_t *request)
{
    struct buf text = {0};
    line_put(&text, request);
    buf_putc(&text, '\n');
    const char *line = memory_check(text.failed ? NULL : text.data);
    struct channel channel = {.fd = -1};
    json_t *reply = NULL;
    begin_call(session);
    collector_exchange(session->collector, COLLECTOR_QUERY, line, session->deadline_us, &channel,
                       &reply, &session->error);
    channel_close(&channel);
    buf_free(&text);
    json_decref(request);
    return reply;
}

int64_t row_integer(const json_t *row, const char *column)
{
    const json_t *value = json_object_get(row, column);
    double real = json_real_value(value);
    if (json_is_real(value) && real > -0x1p62 && real < 0x1p62)
        return (int64_t)real;
    return json_integer_value(value);
}

double row_number(const json_t *row, const char *column)
{
    return json_number_value(json_object_get(row, column));
}

const char *row_text(const json_t *row, const char *column)
{
    const char *text = json_string_value(json_object_get(row, column));
    return text ? text : "";
}

bool row_is_null(const json_t *row, const char *column)
{
    const json_t *value = json_object_get(row, column);
    return !value || json_is_null(value);
}

json_t *query_string(const char *text)
{
    struct buf clean = {0};
    utf8_repair(&clean, text, strlen(text));
    json_t *string = memory_check(clean.failed ? NULL : json_string(buf_text(&clean)));
    buf_free(&clean);
    return string;
}
