/* scope.c: see scope.h. sql/reports/scope/marks.sql says what a repeated name means. */
#include "client/answer/scope.h"

#include "client/answer/answer.h"
#include "common/text.h"

#include <unistd.h>

enum {
    SHOWN_NAME_CHARACTERS = 200
};

static void explain_no_mark(struct asker *asker, const json_t *run, const char *name,
                            struct buf *why)
{
    json_t *known = ask_row(asker, "scope/names", params_for_run(run));
    buf_printf(why, "run %lld (%s) has no mark '%s'", RUN_WORDS(run), name);
    buf_puts(why, row_is_null(known, "names") ? "\nMake one with 'compilog mark NAME'."
                                              : "\nIts latest marks: ");
    text_put_clipped(why, row_text(known, "names"), SHOWN_NAME_CHARACTERS);
    json_decref(known);
}

static json_t *later_of(const json_t *mark, int64_t since_us)
{
    int64_t time_us = row_integer(mark, "time_us");
    return json_integer(time_us > since_us ? time_us : since_us);
}

static void narrow_to_mark(struct asker *asker, const json_t *run,
                           const struct scope_request *request, json_t *scope, struct buf *why)
{
    json_t *marks = ask_rows(
        asker, "scope/marks",
        json_pack("{s:O, s:o}", "run", row_value(run, "id"), "name", query_string(request->mark)));
    json_t *latest = json_array_get(marks, 0);
    if (latest) {
        json_object_set_new(scope, "mark", row_pick(latest, "name", "time_us", "count", NULL));
        json_object_set_new(scope, "since_us", later_of(latest, request->since_us));
    } else {
        explain_no_mark(asker, run, request->mark, why);
    }
    json_t *processes = row_value(scope, "processes");
    size_t index;
    json_t *mark;
    json_array_foreach (marks, index, mark) {
        const char *id = row_text(mark, "process");
        if (!request->pid || json_object_get(processes, id))
            json_object_set_new(processes, id, later_of(mark, request->since_us));
    }
    json_decref(marks);
}

static void narrow_to_pid(struct asker *asker, const json_t *run, int64_t pid, json_t *scope,
                          struct buf *why)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    json_t *rows = ask_rows(asker, "scope/processes",
                            json_pack("{s:O, s:I, s:o}", "run", row_value(run, "id"), "pid",
                                      (json_int_t)pid, "host", query_string(host)));
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set_new(row_value(scope, "processes"),
                            row_text(json_array_get(rows, i), "process"), json_null());
    if (json_array_size(rows) == 0)
        buf_printf(why, "run %lld (%s) has no record from pid %lld", RUN_WORDS(run),
                   (long long)pid);
    json_object_update_new(scope, json_pack("{s:I, s:b}", "pid", (json_int_t)pid, "only", true));
    json_decref(rows);
}

bool scope_apply(struct query_session *session, const json_t *run,
                 const struct scope_request *request, struct buf *why)
{
    query_set_scope(session, NULL);
    if (!request->mark && !request->pid && request->since_us == INT64_MIN &&
        request->until_us == INT64_MAX)
        return true;

    /* The mark may be on its way. */
    struct asker asker = {.session = session};
    json_decref(answer_begin(&asker));
    json_t *scope = json_pack("{s:{}}", "processes");
    if (request->since_us != INT64_MIN)
        json_object_set_new(scope, "since_us", json_integer(request->since_us));
    if (request->until_us != INT64_MAX)
        json_object_set_new(scope, "until_us", json_integer(request->until_us));
    if (request->pid)
        narrow_to_pid(&asker, run, request->pid, scope, why);
    if (request->mark && !why->len)
        narrow_to_mark(&asker, run, request, scope, why);
    if (why->len && !asker.caught_up)
        buf_puts(why,
                 "\nThe collector has not yet read all records; 'compilog sync' waits for it.");
    if (asker.failed) {
        buf_clear(why);
        buf_puts(why, query_error(session));
    }
    query_set_scope(session, scope);
    return why->len == 0;
}

static void put_scope(struct buf *line, const json_t *scope)
{
    const json_t *mark = row_value(scope, "mark");
    buf_puts(line, "Only what began");
    if (!row_is_null(scope, "pid"))
        buf_printf(line, " in pid %lld", (long long)row_integer(scope, "pid"));
    if (json_is_object(mark))
        buf_printf(line, " after the mark '%s', made %s", row_text(mark, "name"),
                   text_time(row_integer(mark, "time_us")).text);
    if (row_integer(mark, "count") > 1)
        buf_printf(line, " (the latest of %s)", text_count(row_integer(mark, "count")).text);
    if (!row_is_null(scope, "since_us") &&
        !json_equal(row_value(scope, "since_us"), row_value(mark, "time_us")))
        buf_printf(line, " from %s", text_time(row_integer(scope, "since_us")).text);
    if (!row_is_null(scope, "until_us"))
        buf_printf(line, " up to %s", text_time(row_integer(scope, "until_us")).text);
}

void scope_describe(json_t *answer, const json_t *scope)
{
    if (!scope)
        return;
    json_object_set_new(answer, "scope",
                        row_pick(scope, "mark", "pid", "since_us", "until_us", NULL));
    struct buf line = {0};
    put_scope(&line, scope);
    json_array_insert_new(row_value(answer, "lead"), 0, json_string(buf_text(&line)));
    buf_free(&line);
    const json_t *summary = row_value(answer, "summary");
    if (json_is_object(summary) && !row_integer(summary, "compiles") &&
        !answer_gap_hiding(answer, "compile_time"))
        answer_add_lead(answer, "Nothing compiled.");
}
