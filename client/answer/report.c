/* report.c: builds a run's report: its totals, its findings, and the lists of sql/.../report. */
#include "client/answer/bounds.h"
#include "client/answer/findings.h"
#include "client/answer/producer.h"
#include "client/answer/ran.h"
#include "client/answer/reports.h"
#include "common/text.h"

json_t *run_summary(struct asker *asker, const json_t *run)
{
    json_t *summary = ask_row(asker, "summary", params_for_run(run));
    return summary ? summary : json_object();
}

json_t *run_caches(struct asker *asker, const json_t *run)
{
    return rows_without_layout(ask_rows(asker, "model/report/40_caches", params_for_run(run)));
}

static void put_split(struct buf *out, const json_t *summary)
{
    static const char *const phases[][2] = {
        {"forward_us", "forward"}, {"backward_us", "backward"}, {"runtime_us", "at run time"}};
    if (!row_integer(summary, "backward_us") && !row_integer(summary, "runtime_us"))
        return;
    const char *before = " (";
    for (size_t i = 0; i < sizeof phases / sizeof *phases; i++) {
        int64_t us = row_integer(summary, phases[i][0]);
        if (us)
            buf_printf(out, "%s%s %s", before, text_duration(us).text, phases[i][1]);
        before = us ? ", " : before;
    }
    buf_putc(out, ')');
}

static void add_totals(json_t *report, const json_t *summary)
{
    struct buf line = {0};
    int64_t unfinished = row_integer(summary, "unfinished");
    int64_t compiles = row_integer(summary, "compiles") - unfinished;
    buf_printf(&line, "%s%s compile%s", answer_gap_hiding(report, "compiles") ? "At least " : "",
               text_count(compiles).text, plural(compiles));
    bool died = row_integer(summary, "unfinished_us") > 0;
    if (died)
        buf_printf(&line, " and %s unfinished", text_count(unfinished).text);
    if (died || (row_integer(summary, "timed_compiles") && !row_is_null(summary, "compile_us"))) {
        buf_printf(&line, " took %s%s",
                   answer_gap_hiding(report, "compile_time") ? "at least " : "",
                   text_duration(row_integer(summary, "compile_us")).text);
        put_split(&line, summary);
    }
    if (unfinished && !died)
        buf_printf(&line, ", not counting %s unfinished", text_count(unfinished).text);
    const char *over = row_integer(summary, "ranks") > 1 ? "ranks" : "processes";
    if (row_integer(summary, over) > 1)
        buf_printf(&line, ", summed over %s %s", text_count(row_integer(summary, over)).text, over);
    /* A count of 0 would be a guess. */
    if (row_integer(summary, "compiles"))
        answer_add_lead(report, "%s", buf_text(&line));
    buf_free(&line);
}

static void set_title(json_t *report, const json_t *run)
{
    char end[32] = "";
    if (row_is_null(run, "ended_us"))
        snprintf(end, sizeof end, ", still running");
    else if (row_integer(run, "exit_code"))
        snprintf(end, sizeof end, ", exit %lld", (long long)row_integer(run, "exit_code"));
    answer_set_title(report, "Report on run %lld (%s), started %s%s", RUN_WORDS(run),
                     text_time(row_integer(run, "started_us")).text, end);
}

static void add_summary(struct asker *asker, json_t *report, const json_t *run)
{
    answer_add_gaps(asker, report, run, GAPS_ALL, false);
    json_t *summary = run_summary(asker, run);
    json_object_set_new(report, "run", run_heading(run));
    json_object_set_new(report, "summary", summary);
    bounds_note(summary, report, run);
}

void report_add_figures(struct asker *asker, json_t *report, const json_t *run)
{
    static const char *const lists[][2] = {{"functions", "model/report/30_functions"},
                                           {"entry_points", "model/report/32_entry_points"}};
    add_summary(asker, report, run);
    json_object_set_new(report, "caches", run_caches(asker, run));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        json_object_set_new(report, lists[i][0],
                            rows_without_layout(ask_rows(asker, lists[i][1], params_for_run(run))));
}

json_t *report_build(struct query_session *session, json_t *run)
{
    struct asker asker = {.session = session};
    json_t *report = answer_begin(&asker);
    findings_ask_ahead(&asker, run);
    add_summary(&asker, report, run);
    json_t *summary = row_value(report, "summary");
    set_title(report, run);
    add_totals(report, summary);
    ran_describe(report, summary);

    /* The findings are slowest, so the lists are read while those are worked out. */
    json_t *later = json_pack("{s:[]}", "sections");
    json_t *lists = json_object();
    section_add_lists(&asker, later, lists, "report", params_for_run(run));
    findings_add(&asker, report, run);
    findings_lay_out(&asker, report, run);
    json_array_extend(row_value(report, "sections"), row_value(later, "sections"));
    json_object_update_new(report, lists);
    json_decref(later);
    bool is_clean = !json_array_size(row_value(report, "findings"));
    if (is_clean && !json_array_size(row_value(report, "notes")) &&
        row_integer(summary, "compiles") > row_integer(summary, "build_compiles") &&
        !answer_gap_hiding(report, "graph_breaks") && !answer_gap_hiding(report, "recompiles") &&
        !answer_gap_hiding(report, "failures"))
        answer_add_lead(report,
                        "No failure, graph break, recompile, cache miss or bypass was logged.");
    for (const struct producer *const *each = producers; *each; each++)
        json_object_set_new(report, (*each)->name, (*each)->report(&asker, report, run));
    /* Minor lists only make room for findings. */
    json_t *sections = row_value(report, "sections");
    for (size_t i = 0; is_clean && i < json_array_size(sections); i++)
        json_object_del(json_array_get(sections, i), "minor");
    return answer_end(&asker, report);
}
