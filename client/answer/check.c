/* check.c: holds a run to a budget, and prints the outcome. What cannot be judged fails. */
#include "client/answer/page.h"
#include "client/answer/sections.h"

#include <string.h>

/* Against a baseline, time must grow by both to fail: shared CI machines vary that much. */
#define BASELINE_TIME_RATIO 1.5
#define BASELINE_TIME_EXTRA_US 2e6

enum {
    SHOWN_OFFENDERS = 10
};

/* Takes `detail` and `offenders`, which may be NULL. */
static void add_check(json_t *checks, const char *name, bool passed, json_t *detail,
                      json_t *offenders)
{
    if (passed || !offenders) {
        json_decref(offenders);
        offenders = json_array();
    }
    json_array_append_new(checks, json_pack("{s:s, s:b, s:o, s:o}", "check", name, "passed", passed,
                                            "detail", detail, "offenders", offenders));
}

static void add_offender(json_t *offenders, json_t *row, json_t *text)
{
    json_t *offender = row_pick(row, "name", "file", "line", NULL);
    json_object_set_new(offender, "text", text);
    json_array_append_new(offenders, offender);
}

static json_t *offenders_of(json_t *rows, json_t *(*describe)(json_t *row))
{
    json_t *offenders = json_array();
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        json_t *text = describe(row);
        if (text)
            add_offender(offenders, row, text);
    }
    return offenders;
}

static json_t *describe_break(json_t *row)
{
    return strcmp(row_text(row, "change"), "went") ? json_string(row_text(row, "reason")) : NULL;
}

static json_t *describe_recompiles(json_t *row)
{
    long long count = row_integer(row, "count");
    return json_sprintf("%lld recompile%s: %s", count, plural(count), row_text(row, "reason"));
}

static json_t *describe_time(json_t *row)
{
    return json_string(text_duration(row_integer(row, "duration_us")).text);
}

static json_t *describe_lookups(json_t *row)
{
    return row_is_null(row, "reason")
               ? json_sprintf("%lld missed", (long long)row_integer(row, "count"))
               : json_sprintf("bypassed: %s", row_text(row, "reason"));
}

static json_t *uncached_of(json_t *report)
{
    json_t *rows = json_copy(json_object_get(report, "misses"));
    json_array_extend(rows, json_object_get(report, "bypasses"));
    json_t *offenders = offenders_of(rows, describe_lookups);
    json_decref(rows);
    return offenders;
}

/* The share of all lookups that hit, or -1 if there were none. */
static double hit_rate(json_t *report)
{
    json_t *caches = json_object_get(report, "caches");
    int64_t hits = rows_sum(caches, "hits");
    int64_t lookups = hits + rows_sum(caches, "misses") + rows_sum(caches, "bypasses");
    return lookups ? (double)hits / (double)lookups : -1;
}

static void check_records(json_t *checks, json_t *report, const char *name)
{
    json_t *summary = json_object_get(report, "summary");
    json_t *notes = json_array();
    note_lost_records(notes, summary);
    if (!row_integer(summary, "compiles"))
        json_array_append_new(notes, json_string("The run recorded no compile. " HOW_TO_CAPTURE));
    for (size_t i = 0; i < json_array_size(notes); i++)
        add_check(checks, name, false, json_incref(json_array_get(notes, i)), NULL);
    long long compiles = row_integer(summary, "compiles");
    if (json_array_size(notes) == 0)
        add_check(checks, name, true,
                  json_sprintf("%lld compile%s, no record lost", compiles, plural(compiles)), NULL);
    json_decref(notes);
}

/* Each of these takes the limit, and words for where it comes from. */
static void check_recompiles(json_t *checks, json_t *report, int64_t limit, const char *source)
{
    long long count = row_integer(json_object_get(report, "summary"), "recompiles");
    add_check(checks, "recompiles", count <= limit,
              json_sprintf("%lld; %s %lld", count, source, (long long)limit),
              offenders_of(json_object_get(report, "recompiles"), describe_recompiles));
}

static void check_time(json_t *checks, json_t *report, int64_t limit_us, const char *source)
{
    json_t *summary = json_object_get(report, "summary");
    int64_t us = row_integer(summary, "compile_us");
    if (row_integer(summary, "unfinished") || !row_integer(summary, "timed_compiles"))
        add_check(checks, "compile_time", false,
                  json_string(row_integer(summary, "unfinished")
                                  ? "unknown, since a compile never finished"
                                  : "unknown, since the run holds no times"),
                  NULL);
    else
        add_check(
            checks, "compile_time", us <= limit_us,
            json_sprintf("%s; %s %s", text_duration(us).text, source, text_duration(limit_us).text),
            offenders_of(json_object_get(report, "functions"), describe_time));
}

static void check_hit_rate(json_t *checks, json_t *report, double least, const char *source)
{
    double rate = hit_rate(report);
    add_check(checks, "cache_hit_rate", rate >= least || least <= 0,
              rate < 0 ? json_string("unknown, since the run logged no cache lookup")
                       : json_sprintf("%.1f%%; %s %.1f%%", rate * 100, source, least * 100),
              uncached_of(report));
}

static void check_limits(json_t *checks, json_t *report, const struct budget *budget)
{
    json_t *breaks = json_object_get(report, "graph_breaks");
    long long lines = (long long)json_array_size(breaks);
    if (budget->max_graph_breaks >= 0)
        add_check(checks, "graph_breaks", lines <= budget->max_graph_breaks,
                  json_sprintf("%lld source line%s; the limit is %lld", lines, plural(lines),
                               (long long)budget->max_graph_breaks),
                  offenders_of(breaks, describe_break));
    if (budget->max_recompiles >= 0)
        check_recompiles(checks, report, budget->max_recompiles, "the limit is");
    if (budget->max_compile_us >= 0)
        check_time(checks, report, budget->max_compile_us, "the limit is");
    if (budget->min_cache_hit_rate >= 0)
        check_hit_rate(checks, report, budget->min_cache_hit_rate, "the least allowed is");
}

static json_t *describe_failure(json_t *row)
{
    return json_string(row_text(row, "type"));
}

/* A limit that was given replaces the baseline's. */
static void check_baseline(json_t *checks, json_t *report, json_t *baseline, json_t *breaks,
                           const struct budget *budget)
{
    json_t *summary = json_object_get(baseline, "summary");
    check_records(checks, baseline, "baseline_records");
    if (budget->max_graph_breaks < 0) {
        json_t *came = offenders_of(breaks, describe_break);
        size_t count = json_array_size(came);
        add_check(checks, "graph_breaks", count == 0,
                  json_sprintf("%zu that the baseline lacks", count), came);
    }
    if (budget->max_recompiles < 0)
        check_recompiles(checks, report, row_integer(summary, "recompiles"), "the baseline has");

    json_t *failures = json_object_get(report, "failures");
    long long count = rows_sum(failures, "count");
    long long allowed = rows_sum(json_object_get(baseline, "failures"), "count");
    add_check(checks, "failures", count <= allowed,
              json_sprintf("%lld; the baseline has %lld", count, allowed),
              offenders_of(failures, describe_failure));

    double by_ratio = row_number(summary, "compile_us") * BASELINE_TIME_RATIO;
    double by_extra = row_number(summary, "compile_us") + BASELINE_TIME_EXTRA_US;
    double limit_us = by_ratio > by_extra ? by_ratio : by_extra;
    if (budget->max_compile_us < 0 && row_integer(summary, "timed_compiles") && limit_us < 0x1p62)
        check_time(checks, report, (int64_t)limit_us, "the baseline allows");
    if (budget->min_cache_hit_rate < 0 && hit_rate(baseline) >= 0)
        check_hit_rate(checks, report, hit_rate(baseline), "the baseline has");
}

json_t *check_build(struct query_session *session, json_t *run, const struct budget *budget)
{
    json_t *report = report_build(session, run);
    if (!report)
        return NULL;
    json_t *checks = json_array();
    check_records(checks, report, "records");
    check_limits(checks, report, budget);

    struct asker asker = {session, false};
    if (budget->baseline) {
        json_t *baseline = report_build(session, budget->baseline);
        asker.failed = !baseline;
        json_t *breaks = ask_rows(&asker, "diff/graph_breaks",
                                  json_pack("{s:O, s:O}", "old", row_value(budget->baseline, "id"),
                                            "new", row_value(run, "id")));
        check_baseline(checks, report, baseline, breaks, budget);
        json_decref(breaks);
        json_decref(baseline);
    }

    bool passed = true;
    for (size_t i = 0; i < json_array_size(checks); i++)
        passed &= json_is_true(row_value(json_array_get(checks, i), "passed"));
    json_t *answer = json_pack("{s:o, s:o, s:b, s:o, s:O}", "run", run_heading(run), "baseline",
                               run_heading(budget->baseline), "passed", passed, "checks", checks,
                               "missing", row_value(report, "missing"));
    json_decref(report);
    return ask_finish(&asker, answer);
}

static void print_offenders(json_t *offenders, const struct page *page)
{
    size_t shown = page_limit(page, offenders, SHOWN_OFFENDERS);
    for (size_t i = 0; i < shown; i++) {
        json_t *offender = json_array_get(offenders, i);
        fputs("      ", stdout);
        page_place("", offender);
        print_part(stdout, STYLE_PLAIN, " in %s: ", function_name(offender));
        page_clipped(page, STYLE_PLAIN, (int)strlen(row_text(offender, "file")) + 24,
                     row_text(offender, "text"));
    }
    page_rest("      ", offenders, shown);
}

void check_print(json_t *answer, const struct page *page)
{
    bool passed = json_is_true(row_value(answer, "passed"));
    print_part(stdout, STYLE_BOLD, "Check of ");
    page_run(STYLE_BOLD, row_value(answer, "run"));
    if (!row_is_null(answer, "baseline")) {
        fputs(" against ", stdout);
        page_run(STYLE_PLAIN, row_value(answer, "baseline"));
    }
    print_line(stdout, passed ? STYLE_GREEN : STYLE_RED, ": %s", passed ? "passed" : "failed");

    json_t *checks = row_value(answer, "checks");
    size_t index;
    json_t *check;
    json_array_foreach (checks, index, check) {
        bool ok = json_is_true(row_value(check, "passed"));
        print_part(stdout, ok ? STYLE_GREEN : STYLE_RED, "%-6s", ok ? "ok" : "FAIL");
        for (const char *c = row_text(check, "check"); *c; c++)
            putchar(*c == '_' ? ' ' : *c);
        print_line(stdout, STYLE_PLAIN, ": %s", row_text(check, "detail"));
        print_offenders(row_value(check, "offenders"), page);
    }
    /* Where the records fail the check, its lines have said what is missing. */
    if (json_is_true(row_value(json_array_get(checks, 0), "passed")))
        page_notes("Missing", row_value(answer, "missing"));
}
