/* answer.c: answers the page's questions through the query socket. */
#include "client/web/answer.h"

#include "client/link/line.h"
#include "client/link/view_doc.h"
#include "client/web/compose.h"
#include "common/clock.h"
#include "common/csv.h"
#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* JavaScript's numbers are exact up to here. */
#define EXACT_MAX ((INT64_C(1) << 53) - 1)

enum {
    TIMEOUT_MS = 30000,
    STATUS_TIMEOUT_MS = 2000,
    ANSWER_MAX_BYTES = 256 << 20,
    CONSOLE_MAX_ROWS = 10000,
    CONSOLE_MAX_BYTES = 32 << 20,
};

struct asking {
    struct query_session *session;
    json_t *request;
    FILE *out;
    const char *refusal; /* set when the failure is not the session's */
    size_t rows;
    bool is_console;
    bool truncated;
};

static int refuse(struct asking *asking, const char *why)
{
    asking->refusal = why;
    return -EINVAL;
}

/* Takes `value`, which is NULL after a failed query. */
static int put_json(struct asking *asking, json_t *value)
{
    if (!value)
        return -EIO;
    struct buf text = {0};
    line_put(&text, value);
    bool failed = text.failed || fwrite(text.data, text.len, 1, asking->out) != 1;
    buf_free(&text);
    json_decref(value);
    return failed ? refuse(asking, "cannot write the answer") : 0;
}

static int check_size(struct asking *asking)
{
    if (ftell(asking->out) > ANSWER_MAX_BYTES)
        return refuse(asking, "the answer is over the page's limit of 256 MiB; use compilog sql");
    return 0;
}

static int stream(struct asking *asking, const char *sql, const struct query_sink *sink)
{
    json_t *params = json_object_get(asking->request, "params");
    return query_stream(asking->session, sql, json_incref(params), sink);
}

static int put_columns(void *context, json_t *names)
{
    struct asking *asking = context;
    fputs("{\"columns\":", asking->out);
    int err = put_json(asking, json_incref(names));
    fputs(",\"rows\":[", asking->out);
    return err;
}

static void spell_out_large_integers(json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        json_int_t value = json_integer_value(json_array_get(values, i));
        if (value > EXACT_MAX || value < -EXACT_MAX)
            json_array_set_new(
                values, i, json_pack("{so}", "integer", json_sprintf("%lld", (long long)value)));
    }
}

static int put_row(void *context, json_t *values)
{
    struct asking *asking = context;
    asking->truncated = asking->is_console && (asking->rows == CONSOLE_MAX_ROWS ||
                                               ftell(asking->out) > CONSOLE_MAX_BYTES);
    if (asking->truncated)
        return -ECANCELED;
    if (asking->rows++)
        fputc(',', asking->out);
    spell_out_large_integers(values);
    int err = put_json(asking, json_incref(values));
    return err < 0 ? err : check_size(asking);
}

/* {"columns":[...],"rows":[[...]],"truncated":false} */
static int put_table(struct asking *asking, const char *sql)
{
    int err = stream(asking, sql, &(struct query_sink){put_columns, put_row, asking});
    fprintf(asking->out, "],\"truncated\":%s}", asking->truncated ? "true" : "false");
    return asking->truncated ? 0 : err;
}

/* The request names one of the files of sql/, without its suffix. */
static int with_named_query(struct asking *asking, int (*put)(struct asking *, const char *sql))
{
    char *path = memory_format("%s.sql", row_text(asking->request, "name"));
    const struct embedded_file *file = embedded_find(client_sql, path);
    free(path);
    return file ? put(asking, file->text) : refuse(asking, "there is no such query");
}

static int answer_query(struct asking *asking)
{
    return with_named_query(asking, put_table);
}

static int answer_sql(struct asking *asking)
{
    asking->is_console = true;
    return put_table(asking, row_text(asking->request, "sql"));
}

static void put_cell(struct buf *line, json_t *value)
{
    if (json_is_string(value))
        csv_put_text(line, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        buf_printf(line, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        buf_puts(line, text_real(json_real_value(value)).text);
    else if (json_is_object(value))
        buf_printf(line, "x'%s'", row_text(value, "blob"));
}

static int put_csv_row(void *context, json_t *values)
{
    struct asking *asking = context;
    struct buf line = {0};
    for (size_t i = 0; i < json_array_size(values); i++) {
        buf_puts(&line, i ? "," : "");
        put_cell(&line, json_array_get(values, i));
    }
    csv_end_row(&line);
    fwrite(memory_check(line.failed ? NULL : line.data), 1, line.len, asking->out);
    buf_free(&line);
    return check_size(asking);
}

static int answer_csv(struct asking *asking)
{
    return stream(asking, row_text(asking->request, "sql"),
                  &(struct query_sink){put_csv_row, put_csv_row, asking});
}

static int put_text(void *context, json_t *values)
{
    struct asking *asking = context;
    json_t *text = json_array_get(values, 0);
    asking->rows++;
    if (json_is_string(text))
        fwrite(json_string_value(text), 1, json_string_length(text), asking->out);
    return 0;
}

static int put_value(struct asking *asking, const char *sql)
{
    int err = stream(asking, sql, &(struct query_sink){NULL, put_text, asking});
    return err < 0 || asking->rows ? err : refuse(asking, "there is no such record");
}

/* The one value of a query as it is, so that a large one is not escaped and parsed again. */
static int answer_text(struct asking *asking)
{
    return with_named_query(asking, put_value);
}

static int answer_status(struct asking *asking)
{
    query_set_timeout(asking->session, STATUS_TIMEOUT_MS);
    return put_json(asking, query_command(asking->session, json_pack("{ss}", "command", "status")));
}

/* An array of what `describe` makes of each file in a folder of sql/. */
static int put_folder(struct asking *asking, const char *folder,
                      json_t *(*describe)(const struct embedded_file *file))
{
    json_t *all = memory_check(json_array());
    for (const struct embedded_file *file = client_sql; file->path; file++)
        if (embedded_is_in(file, folder))
            json_array_append_new(all, describe(file));
    return put_json(asking, all);
}

static json_t *describe_recipe(const struct embedded_file *file)
{
    return json_pack("{ssss}", "name", embedded_name(file), "sql", file->text);
}

static int answer_schema(struct asking *asking)
{
    return put_json(asking, view_docs());
}

static int answer_cookbook(struct asking *asking)
{
    return put_folder(asking, "cookbook", describe_recipe);
}

static const struct question questions[] = {
    {"cookbook", .answer = answer_cookbook},
    {"csv", .answer = answer_csv, .type = "text/csv; charset=utf-8", .may_be_slow = true},
    {"diff", .compose = compose_diff, .may_be_slow = true},
    {"query", .answer = answer_query},
    {"ranks", .compose = compose_ranks},
    {"report", .compose = compose_report},
    {"runs", .compose = compose_runs},
    {"schema", .answer = answer_schema},
    {"sql", .answer = answer_sql, .may_be_slow = true},
    {"status", .answer = answer_status},
    {"story", .compose = compose_story},
    {"text", .answer = answer_text, .type = "text/plain; charset=utf-8"},
    {"text-diff", .compose = compose_text_diff, .may_be_slow = true},
    {"why-miss", .compose = compose_why_miss, .may_be_slow = true},
};

const struct question *question_find(const char *name)
{
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++)
        if (strcmp(questions[i].name, name) == 0)
            return &questions[i];
    return NULL;
}

static int answer(const struct question *question, struct asking *asking)
{
    json_t *params = json_object_get(asking->request, "params");
    if (params && !json_is_object(params))
        return refuse(asking, "params is not an object");
    if (question->answer)
        return question->answer(asking);
    return put_json(asking, question->compose(asking->session, asking->request));
}

const char *answer_ask(const struct question *question, struct query_session *session,
                       json_t *request, FILE *out)
{
    struct asking asking = {.session = session, .request = request, .out = out};
    if (answer(question, &asking) == 0)
        return NULL;
    return asking.refusal ? asking.refusal : query_error(session);
}

static bool is_listening(struct collector collector)
{
    struct buf why = {0};
    collector.may_start = false;
    int fd =
        collector_connect(&collector, COLLECTOR_QUERY, clock_steady_us() + US_PER_SECOND, &why);
    buf_free(&why);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* Replaces whatever part of the answer was written. */
static void put_failure(struct asking *asking)
{
    const char *why = asking->refusal ? asking->refusal : query_error(asking->session);
    json_int_t offset = asking->refusal ? -1 : query_error_offset(asking->session);
    rewind(asking->out);
    if (ftruncate(fileno(asking->out), 0) == 0)
        put_json(asking, json_pack("{sosI}", "error", query_string(why), "offset", offset));
}

enum answer_outcome answer_write(const struct question *question, const struct collector *collector,
                                 json_t *request, FILE *out)
{
    struct collector chosen = *collector;
    if (json_is_true(json_object_get(request, "passive")))
        chosen.may_start = false;
    struct asking asking = {.session = query_session_new(&chosen), .request = request, .out = out};
    query_set_timeout(asking.session, TIMEOUT_MS);

    enum answer_outcome outcome = ANSWER_GIVEN;
    if (answer(question, &asking) < 0 || ferror(out)) {
        if (ferror(out))
            refuse(&asking, "cannot write the answer");
        put_failure(&asking);
        outcome = asking.refusal || is_listening(chosen) ? ANSWER_REFUSED : ANSWER_NO_COLLECTOR;
    }
    query_session_free(asking.session);
    return outcome;
}
