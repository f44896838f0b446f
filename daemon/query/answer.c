/* answer.c: binds a request's parameters and writes its rows. Runs in a query worker. */
#include "daemon/query/answer.h"

#include "common/clock.h"
#include "common/text.h"
#include "daemon/query/computed.h"
#include "daemon/query/shelf.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* Rows leave when this much has gathered, or when they have waited this long. */
enum {
    FLUSH_BYTES = 64 << 10,
    FLUSH_MS = 50,
    CLOCK_CHECK_OPCODES = 20000
};

static void answer_flush(struct answer *answer)
{
    struct buf *out = &answer->out;
    if (out->failed)
        _exit(EXIT_FAILURE);
    if (!out->len)
        return;
    answer->mid_line = 1;
    for (size_t sent = 0; sent < out->len;) {
        ssize_t step =
            send(answer->fd, out->data + sent, out->len - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        /* ThreadSanitizer holds back the deadline's signal in a blocked send(), but not here. */
        if (step < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = answer->fd, .events = POLLOUT}, 1, -1);
        else if (step < 0 && errno != EINTR)
            _exit(EXIT_SUCCESS);
        sent += step > 0 ? (size_t)step : 0;
    }
    answer->mid_line = out->data[out->len - 1] != '\n';
    buf_clear(out);
}

void answer_error(struct answer *answer, const char *message, int offset)
{
    buf_puts(&answer->out, "{\"error\":");
    buf_put_json_string(&answer->out, message, strlen(message));
    if (offset >= 0)
        buf_printf(&answer->out, ",\"offset\":%d", offset);
    buf_puts(&answer->out, "}\n");
    answer_flush(answer);
}

/* In pieces, so that a huge value is never held twice. */
static void text_put(struct answer *answer, const char *text, size_t len)
{
    struct buf *out = &answer->out;
    bool first = true;
    do {
        size_t piece = len < FLUSH_BYTES ? len : FLUSH_BYTES;
        for (int i = 0; i < 3 && piece < len && (text[piece] & 0xc0) == 0x80; i++)
            piece++;
        size_t start = out->len;
        buf_put_json_string(out, text, piece);
        text += piece;
        len -= piece;
        if (!first && !out->failed)
            memmove(out->data + start, out->data + start + 1, --out->len - start);
        if (len && !out->failed) {
            out->len--;
            answer_flush(answer);
        }
        first = false;
    } while (len);
}

static void blob_put(struct answer *answer, const unsigned char *bytes, size_t len)
{
    static const char hex[] = "0123456789abcdef";
    buf_puts(&answer->out, "{\"blob\":\"");
    for (size_t i = 0; i < len; i++) {
        buf_append(&answer->out, (char[]){hex[bytes[i] >> 4], hex[bytes[i] & 15]}, 2);
        if (answer->out.len >= FLUSH_BYTES)
            answer_flush(answer);
    }
    buf_puts(&answer->out, "\"}");
}

static void real_put(struct buf *out, double value)
{
    if (isinf(value))
        buf_puts(out, value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    else
        buf_puts(out, text_real(value).text);
}

/* Makes each value ready, so that running out of memory cannot cut a row short. */
static bool row_load(sqlite3_stmt *row)
{
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        if ((type == SQLITE_TEXT && !sqlite3_column_text(row, i)) ||
            (type == SQLITE_BLOB && sqlite3_column_bytes(row, i) && !sqlite3_column_blob(row, i)))
            return false;
    }
    return true;
}

static void row_put(struct answer *answer, sqlite3_stmt *row)
{
    struct buf *out = &answer->out;
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        buf_putc(out, i ? ',' : '[');
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_INTEGER)
            buf_put_integer(out, sqlite3_column_int64(row, i));
        else if (type == SQLITE_FLOAT)
            real_put(out, sqlite3_column_double(row, i));
        else if (type == SQLITE_TEXT)
            text_put(answer, (const char *)sqlite3_column_text(row, i),
                     (size_t)sqlite3_column_bytes(row, i));
        else if (type == SQLITE_BLOB)
            blob_put(answer, sqlite3_column_blob(row, i), (size_t)sqlite3_column_bytes(row, i));
        else
            buf_puts(out, "null");
    }
    buf_puts(out, "]\n");
    if (out->len >= FLUSH_BYTES)
        answer_flush(answer);
}

static void columns_put(struct buf *out, sqlite3_stmt *statement)
{
    buf_puts(out, "{\"columns\":[");
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        struct span name = span_of(sqlite3_column_name(statement, i));
        buf_puts(out, i ? "," : "");
        buf_put_json_string(out, name.data ? name.data : "", name.len);
    }
    buf_puts(out, "]}\n");
}

static int value_bind(sqlite3_stmt *statement, int index, const json_t *value)
{
    if (json_is_integer(value))
        return sqlite3_bind_int64(statement, index, json_integer_value(value));
    if (json_is_real(value))
        return sqlite3_bind_double(statement, index, json_real_value(value));
    if (json_is_boolean(value))
        return sqlite3_bind_int(statement, index, json_is_true(value));
    if (json_is_string(value))
        return sqlite3_bind_text(statement, index, json_string_value(value),
                                 (int)json_string_length(value), SQLITE_STATIC);
    if (json_is_null(value))
        return sqlite3_bind_null(statement, index);
    return sqlite3_bind_text(statement, index, json_dumps(value, JSON_COMPACT), -1, free);
}

static void params_bind(struct db *db, sqlite3_stmt *statement, const json_t *params)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        const json_t *value = name ? json_object_get(params, name + 1) : NULL;
        if (value)
            db_check(db, value_bind(statement, i, value));
        else if (name)
            db_fail(db, SQLITE_RANGE, "no value was given for the parameter %s", name);
        else
            db_fail(db, SQLITE_RANGE, "parameters need names, such as :run");
    }
}

struct slow_rows {
    struct answer *answer;
    int64_t due_us;
};

/* A slow query's first rows should not wait for its last. */
static int rows_hurry(void *context)
{
    struct slow_rows *rows = context;
    if (clock_steady_us() >= rows->due_us) {
        answer_flush(rows->answer);
        rows->due_us = clock_steady_us() + FLUSH_MS * US_PER_MS;
    }
    return 0;
}

static int64_t rows_put(struct answer *answer, struct db *db, sqlite3_stmt *statement)
{
    struct slow_rows slow = {answer, clock_steady_us() + FLUSH_MS * US_PER_MS};
    int64_t rows = 0;
    sqlite3_progress_handler(db->handle, CLOCK_CHECK_OPCODES, rows_hurry, &slow);
    bool more = db_row(db, statement);
    if (!db->error)
        columns_put(&answer->out, statement);
    for (; more; more = db_row(db, statement), rows++)
        if (db_check(db, row_load(statement) ? SQLITE_OK : SQLITE_NOMEM))
            row_put(answer, statement);
    sqlite3_progress_handler(db->handle, 0, NULL, NULL);
    return rows;
}

void answer_request(struct answer *answer, struct sandbox *sandbox, const json_t *request)
{
    struct db *db = &sandbox->db;
    const json_t *sql = json_object_get(request, "sql");
    if (!json_is_string(sql) || strlen(json_string_value(sql)) != json_string_length(sql)) {
        answer_error(answer, "a request is a JSON object whose sql is UTF-8 text with no NUL", -1);
        return;
    }

    int offset;
    int64_t rows = 0;
    sqlite3_stmt *statement = sandbox_prepare(sandbox, json_string_value(sql), &offset);
    if (statement) {
        computed_forget();
        sandbox->scope = scope_of(json_object_get(request, "scope"));
        params_bind(db, statement, json_object_get(request, "params"));
        rows = rows_put(answer, db, statement);
        /* The snapshot is given up before the client is waited for. */
        shelf_put(json_string_value(sql), statement);
    }
    if (db->error == SQLITE_NOMEM)
        answer_error(answer, "out of memory: the query exceeded the limit query.max_memory", -1);
    else if (db->error)
        answer_error(answer, db->message, offset);
    else
        buf_printf(&answer->out, "{\"done\":true,\"rows\":%" PRId64 "}\n", rows);
    answer_flush(answer);
    db_reset(db);
}
