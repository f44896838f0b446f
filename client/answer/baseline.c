/* baseline.c: see baseline.h. The file holds no full path, id or date, so that it changes little.
 */
#include "client/answer/baseline.h"

#include "client/answer/answer.h"
#include "client/answer/reports.h"
#include "client/answer/standing.h"
#include "client/link/input.h"

#include <errno.h>
#include <string.h>

#define VERSION_KEY "compilog_baseline"

enum {
    VERSION = 1,
    MAX_BYTES = 16 << 20,
    NO_RUN = -1
};

/* A baseline needs no other findings, and those take most of the time. */
static json_t *failure_findings(struct asker *asker, const json_t *run)
{
    json_t *findings = json_array();
    for (const struct embedded_file *file = client_sql; file->path; file++) {
        if (!embedded_is_in(file, "findings") || !strstr(file->text, "'failure'"))
            continue;
        json_t *rows = ask_file(asker, file, params_for_run(run));
        json_array_extend(findings, rows);
        json_decref(rows);
    }
    return findings;
}

json_t *baseline_totals(struct asker *asker, const json_t *report, const json_t *run)
{
    json_int_t failures = 0;
    size_t index;
    json_t *finding;
    json_array_foreach (row_value(report, "findings"), index, finding)
        failures += row_is(finding, "kind", "failure") ? row_integer(finding, "count") : 0;
    json_t *caches = row_value(report, "caches");
    json_int_t hits = rows_sum(caches, "hits");
    json_int_t lookups = hits + rows_sum(caches, "misses") + rows_sum(caches, "bypasses");
    json_t *totals = row_pick(row_value(report, "summary"), "compiles", "build_compiles",
                              "timed_compiles", "unfinished", "recompiles", "compile_us", NULL);
    json_object_update_new(totals, json_pack("{s:I, s:I, s:I}", "failures", failures, "hits", hits,
                                             "lookups", lookups));
    json_object_update_new(totals, ask_row(asker, "distinct_ops", params_for_run(run)));
    return totals;
}

json_t *baseline_changed_breaks(struct asker *asker, const json_t *baseline, const json_t *run)
{
    return ask_rows(asker, "model/changes/20_graph_breaks",
                    json_pack("{s:i, s:O, s:O, s:[], s:[]}", "old", NO_RUN, "new",
                              row_value(run, "id"), "saved", row_value(baseline, "graph_breaks"),
                              "old_bounds", "new_bounds"));
}

json_t *baseline_build(struct query_session *session, json_t *run, bool with_warnings)
{
    struct asker asker = {.session = session};
    json_t *report = answer_begin(&asker);
    report_add_figures(&asker, report, run);
    json_t *breaks = baseline_changed_breaks(&asker, NULL, run);
    json_t *lapses = ask_rows(&asker, "lapses", params_for_run(run));
    json_object_set_new(report, "findings", failure_findings(&asker, run));
    json_t *totals = baseline_totals(&asker, report, run);
    json_t *standing = with_warnings && row_integer(row_value(report, "summary"), "build_compiles")
                           ? standing_read(&asker, run)
                           : NULL;
    report = answer_end(&asker, report);
    json_t *baseline =
        json_pack("{s:i, s:o, s:o, s:[], s:[], s:[]}", VERSION_KEY, VERSION, "run",
                  run_heading(run), "totals", totals, "graph_breaks", "fallbacks", "gaps");
    size_t index;
    json_t *row;
    json_array_foreach (breaks, index, row) {
        json_t *kept = row_pick(row, "name", "file", "line", "reason", NULL);
        json_object_set(kept, "file", row_value(row, "path"));
        json_array_append_new(json_object_get(baseline, "graph_breaks"), kept);
    }
    json_array_foreach (lapses, index, row)
        if (!row_is_null(row, "fallback"))
            json_array_append(json_object_get(baseline, "fallbacks"), row_value(row, "fallback"));
    json_array_foreach (row_value(report, "gaps"), index, row)
        json_array_append_new(json_object_get(baseline, "gaps"),
                              row_pick(row, "gap", "text", "hides", "incomplete", NULL));
    if (standing)
        json_object_set_new(baseline, "warnings",
                            row_pick(standing, "from_clean", "counts", "sources", NULL));
    json_decref(standing);
    json_decref(breaks);
    json_decref(lapses);
    json_decref(report);
    return ask_finish(&asker, baseline);
}

json_t *baseline_read(const char *path, struct buf *why)
{
    struct input *input = NULL;
    const char *text = NULL;
    size_t len = 0;
    json_error_t fault = {0};
    json_int_t number;
    json_t *any;
    int err = input_open(path, &input);
    if (err >= 0)
        err = input_peek(input, MAX_BYTES, &text, &len);
    json_t *baseline = err < 0 ? NULL : json_loadb(text, len, 0, &fault);
    input_close(input);
    if (err < 0)
        buf_printf(why, "cannot read the baseline %s: %s", path, strerror(-err));
    else if (row_integer(baseline, VERSION_KEY) > VERSION)
        buf_printf(why, "the baseline %s is from a newer version of compilog", path);
    else if (!baseline)
        buf_printf(why, "the baseline %s is not JSON: line %d: %s", path, fault.line, fault.text);
    else if (json_unpack_ex(baseline, &fault, 0,
                            "{s:I, s:{s:I, s:I, s:o, s:o, s:I, s:I, s:I}, s:[*], s:o}", VERSION_KEY,
                            &number, "totals", "compiles", &number, "timed_compiles", &number,
                            "recompiles", &any, "compile_us", &any, "failures", &number, "hits",
                            &number, "lookups", &number, "graph_breaks", "gaps", &any) < 0)
        buf_printf(why, "%s is not a baseline from check --save-baseline: %s", path, fault.text);
    else
        return baseline;
    json_decref(baseline);
    return NULL;
}

bool baseline_write(const json_t *baseline, const char *path, struct buf *why)
{
    json_t *kept =
        row_pick(baseline, VERSION_KEY, "totals", "graph_breaks", "fallbacks", "gaps", NULL);
    json_object_set(kept, "warnings", json_object_get(baseline, "warnings"));
    FILE *file = fopen(path, "we");
    bool written = file && json_dumpf(kept, file, JSON_INDENT(2)) == 0 && fputc('\n', file) != EOF;
    written = file && fclose(file) == 0 && written;
    if (!written)
        buf_printf(why, "cannot write the baseline %s: %s", path, strerror(errno));
    json_decref(kept);
    return written;
}
