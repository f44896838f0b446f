/*
 * report.c: builds a run's report. Each section is the rows of one query in sql/reports/report.
 * The findings are those rows again, in words and in one order.
 */
#include "client/answer/ask.h"
#include "client/answer/native.h"
#include "client/answer/page.h"
#include "client/answer/reports.h"
#include "client/answer/sections.h"
#include "common/text.h"

#include <string.h>

#define EXPLANATION "Explanation: "

/* What stops a program, or leaves it uncompiled, outranks what only made it slow to start. */
enum urgency {
    URGENCY_STOPPED,
    URGENCY_UNCOMPILED,
    URGENCY_SLOW,
};

static json_t *add_finding(json_t *report, const char *kind, enum urgency urgency, json_t *row,
                           json_t *title, json_t *detail)
{
    const char *subject = row_is_null(row, "compile_row_id") ? "event_id" : "compile_row_id";
    json_t *command = row_is_null(row, subject)
                          ? json_null()
                          : json_sprintf("show %lld", (long long)row_integer(row, subject));
    json_t *finding = json_pack("{s:s, s:i, s:o, s:o?, s:o}", "kind", kind, "urgency", urgency,
                                "title", title, "detail", detail, "command", command);
    json_object_update_new(finding, row_pick(row, "file", "line", "count", "cost_us",
                                             "compile_row_id", "event_id", NULL));
    json_array_append_new(json_object_get(report, "findings"), finding);
    return finding;
}

/* A message in one line. PyTorch often ends the first with a colon, or explains it in the next. */
static json_t *gist(const char *message)
{
    message += strspn(message, " \n");
    size_t len = strcspn(message, "\n");
    const char *next = message + len + strspn(message + len, " \n");
    if (len && strncmp(next, EXPLANATION, strlen(EXPLANATION)) == 0)
        next += strlen(EXPLANATION);
    else if (len == 0 || message[len - 1] != ':' || !*next)
        return json_stringn(message, len);
    return json_sprintf("%.*s%s %.*s", (int)len, message, message[len - 1] == ':' ? "" : ":",
                        (int)strcspn(next, "\n"), next);
}

static void find_unfinished(json_t *report, json_t *row)
{
    bool running = row_is(row, "state", "connected");
    const char *who = row_is_null(row, "rank") ? "pid" : "rank";
    json_t *spans = json_object_get(row, "open_spans");
    struct buf detail = {0};
    size_t count = json_array_size(spans);
    for (size_t i = 0; i < count && i < 3; i++) {
        const char *name = json_string_value(json_array_get(spans, count - 1 - i));
        buf_printf(&detail, "%s%s", i ? ", within " : "in ", name ? name : "a span");
    }

    struct buf title = {0};
    buf_printf(&title, "Unfinished: %s %lld %s", who, (long long)row_integer(row, who),
               running ? "is still" : "stopped while");
    if (row_is_null(row, "compile_row_id"))
        buf_puts(&title, " at work");
    else
        buf_printf(&title, " compiling %s", function_name(row));
    json_t *finding = add_finding(report, "unfinished", URGENCY_STOPPED, row,
                                  json_string(buf_text(&title)), json_string(detail.data));
    json_object_set(finding, "cost_us", row_value(row, "elapsed_us"));
    buf_free(&title);
    buf_free(&detail);
}

static void find_failure(json_t *report, json_t *row)
{
    const char *stage = row_text(row, "stage");
    json_t *title = strcmp(stage, "compile") == 0
                        ? json_sprintf("%s failed to compile%s: %s", function_name(row),
                                       row_integer(row, "eager") ? " and fell back to eager" : "",
                                       row_text(row, "type"))
                        : json_sprintf("%s: %s",
                                       strcmp(stage, "run") ? "Export or tracing failed"
                                                            : "Exception at run time",
                                       row_text(row, "type"));
    add_finding(report, "failure", URGENCY_STOPPED, row, title, gist(row_text(row, "message")));
}

static void find_fallback(json_t *report, json_t *row)
{
    if (row_integer(row, "is_failure"))
        return;
    json_t *reason = gist(row_text(row, "reason"));
    json_t *detail =
        row_is_null(row, "break_line")
            ? json_incref(reason)
            : json_sprintf("Dynamo cannot resume after the break at %s:%lld: %s",
                           row_text(row, "break_file"), (long long)row_integer(row, "break_line"),
                           json_string_value(reason));
    add_finding(report, "fallback", URGENCY_UNCOMPILED, row,
                json_sprintf("%s fell back to eager", function_name(row)), detail);
    json_decref(reason);
}

static void find_recompiles(json_t *report, json_t *row)
{
    int64_t limit_hits = row_integer(row, "limit_hits");
    long long count = row_integer(row, "count");
    json_t *title = json_sprintf("%s recompiled %lld time%s%s", function_name(row), count,
                                 plural(count), limit_hits ? " and hit the recompile limit" : "");
    struct buf detail = {0};
    buf_printf(&detail, "guard: %s", row_text(row, "reason"));
    if (!row_is_null(row, "guard_source"))
        buf_printf(&detail, " (%s)", row_text(row, "guard_source"));
    if (!row_is_null(row, "first_reason"))
        buf_printf(&detail, "\nat first: %s", row_text(row, "first_reason"));
    add_finding(report, limit_hits ? "limit" : "recompile",
                limit_hits ? URGENCY_UNCOMPILED : URGENCY_SLOW, row, title,
                json_string(buf_text(&detail)));
    buf_free(&detail);
}

static void find_recapture(json_t *report, json_t *row)
{
    add_finding(report, "recapture", URGENCY_SLOW, row,
                json_string("Compiled autograd captured again"), gist(row_text(row, "reason")));
}

static void find_break(json_t *report, json_t *row)
{
    json_t *detail = row_is_null(row, "context") ? json_incref(row_value(row, "reason"))
                                                 : json_sprintf("%s: %s", row_text(row, "reason"),
                                                                row_text(row, "context"));
    struct buf title = {0};
    buf_printf(&title, "Graph break%s%s", row_is_null(row, "name") ? "" : " in ",
               row_text(row, "name"));
    if (row_integer(row, "split") > 1)
        buf_printf(&title, ", which split %lld functions", (long long)row_integer(row, "split"));
    add_finding(report, "graph_break", URGENCY_SLOW, row, json_string(buf_text(&title)), detail);
    buf_free(&title);
}

static void ask_why(json_t *report, json_t *finding)
{
    long long run_id = row_integer(json_object_get(report, "run"), "id");
    json_object_set_new(finding, "command", json_sprintf("why-miss %lld", run_id));
}

static void find_bypass(json_t *report, json_t *row)
{
    ask_why(report, add_finding(report, "bypass", URGENCY_SLOW, row,
                                json_sprintf("Cache bypass in %s", function_name(row)),
                                gist(row_text(row, "reason"))));
}

static void find_misses(json_t *report, json_t *row)
{
    long long count = row_integer(row, "count");
    json_t *title =
        json_sprintf("%lld cache miss%s in %s", count, count == 1 ? "" : "es", function_name(row));
    ask_why(report, add_finding(report, "miss", URGENCY_SLOW, row, title, NULL));
}

static void find_cudagraph_skip(json_t *report, json_t *row)
{
    add_finding(report, "cudagraph_skip", URGENCY_SLOW, row,
                json_sprintf("No CUDA graph for %s", function_name(row)),
                json_incref(row_value(row, "reason")));
}

static int compare_findings(const json_t *a, const json_t *b)
{
    int order = (int)(row_integer(a, "urgency") - row_integer(b, "urgency"));
    int64_t a_us = row_integer(a, "cost_us");
    int64_t b_us = row_integer(b, "cost_us");
    return order ? order : (a_us < b_us) - (a_us > b_us);
}

static const struct section {
    const char *query;
    void (*find)(json_t *report, json_t *row);
} sections[] = {
    {"report/phases", NULL},
    {"report/functions", NULL},
    {"report/caches", NULL},
    {"report/unfinished", find_unfinished},
    {"report/failures", find_failure},
    {"report/fallbacks", find_fallback},
    {"report/recompiles", find_recompiles},
    {"report/recaptures", find_recapture},
    {"report/graph_breaks", find_break},
    {"report/bypasses", find_bypass},
    {"report/misses", find_misses},
    {"report/cudagraph_skips", find_cudagraph_skip},
};

json_t *run_summary(struct asker *asker, json_t *run)
{
    json_t *summary = ask_row(asker, "report/summary", params_for_run(run));
    return summary ? summary : json_object();
}

void note_lost_records(json_t *notes, json_t *summary)
{
    static const char *const causes[][2] = {
        {"lost_records", "were lost; the view losses says why"},
        {"refused_records", "were refused; the view rejects says why"},
        {"unread_records", "could not be read; the table raw_derive_failures says why"},
    };
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (row_integer(summary, causes[i][0]))
            json_array_append_new(notes,
                                  json_sprintf("%s of this run's records %s.",
                                               text_count(row_integer(summary, causes[i][0])).text,
                                               causes[i][1]));
}

static json_t *missing_data(json_t *report)
{
    json_t *notes = json_array();
    json_t *summary = json_object_get(report, "summary");
    note_lost_records(notes, summary);
    long long lost = row_integer(summary, "lost_processes");
    if (lost)
        json_array_append_new(notes, json_sprintf("%lld process%s ended without saying goodbye, "
                                                  "as a killed one does.",
                                                  lost, lost == 1 ? "" : "es"));
    if (!row_integer(summary, "compiles"))
        json_array_append_new(notes, json_string("This run recorded no compile. " HOW_TO_CAPTURE));
    else if (row_integer(summary, "torch_compiles") && !row_integer(summary, "timed_compiles") &&
             row_integer(summary, "unfinished") < row_integer(summary, "compiles"))
        json_array_append_new(notes,
                              json_string("A TORCH_LOGS text holds no times. " HOW_TO_CAPTURE));

    json_t *breaks = json_object_get(report, "graph_breaks");
    for (size_t i = 0; i < json_array_size(breaks); i++) {
        if (!row_is_null(json_array_get(breaks, i), "line"))
            continue;
        json_array_append_new(notes,
                              json_string("This PyTorch's trace lacks some graph breaks, and "
                                          "the lines of all. Use `compilog run`, or import "
                                          "its TORCH_LOGS=+dynamo text with the trace."));
        break;
    }
    return notes;
}

json_t *report_build(struct query_session *session, json_t *run)
{
    struct asker asker = {session, false};
    json_t *report = json_pack("{s:o, s:o, s:[]}", "run", run_heading(run), "summary",
                               run_summary(&asker, run), "findings");
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        json_t *rows = ask_rows(&asker, sections[i].query, params_for_run(run));
        json_object_set_new(report, strchr(sections[i].query, '/') + 1, rows);
        for (size_t k = 0; sections[i].find && k < json_array_size(rows); k++)
            sections[i].find(report, json_array_get(rows, k));
    }
    rows_sort(json_object_get(report, "findings"), compare_findings);
    json_object_set_new(report, "missing", missing_data(report));
    json_object_set_new(report, "native", native_report(&asker, run));
    return ask_finish(&asker, report);
}
