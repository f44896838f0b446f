/* check.c: holds a run's report to a budget. */
#include "client/answer/baseline.h"
#include "client/answer/check_ran.h"
#include "client/answer/check_warnings.h"
#include "client/answer/findings.h"
#include "client/answer/judge.h"
#include "client/answer/reports.h"
#include "client/answer/standing.h"
#include "common/text.h"

#include <string.h>

/* Against a baseline, time must grow by both to fail: shared CI machines vary that much. */
#define BASELINE_TIME_RATIO 1.5
#define BASELINE_TIME_EXTRA_US 2e6

static json_t *describe_break(json_t *row)
{
    return row_is(row, "change", "went") ? NULL : json_string(row_text(row, "reason"));
}

static json_t *describe_recompiles(json_t *row)
{
    long long count = row_integer(row, "count");
    return json_sprintf("%lld recompile%s: %s", count, plural(count), row_text(row, "reason"));
}

static json_t *describe_failure(json_t *finding)
{
    if (!row_is(finding, "kind", "failure"))
        return NULL;
    return json_sprintf("%s: %s", row_text(finding, "title"), row_text(finding, "detail"));
}

static json_t *describe_time(json_t *row)
{
    return json_string(text_duration(row_integer(row, "duration_us")).text);
}

static json_t *describe_lookups(json_t *finding)
{
    if (row_is(finding, "kind", "miss"))
        return json_sprintf("%lld missed", (long long)row_integer(finding, "count"));
    return row_is(finding, "kind", "bypass")
               ? json_sprintf("bypassed: %s", row_text(finding, "detail"))
               : NULL;
}

/* The share of all lookups that hit, or -1 if there were none. */
static double hit_rate_of(const json_t *totals)
{
    double lookups = row_number(totals, "lookups");
    return lookups > 0 ? row_number(totals, "hits") / lookups : -1;
}

/* Of a report or a baseline, whose gaps become the answer's. */
static void check_records(struct judge *judge, const json_t *source, const json_t *totals,
                          const char *name)
{
    bool whole = !answer_gap_hiding(source, GAPS_ALL);
    size_t index;
    json_t *gap;
    json_array_foreach (row_value(source, "gaps"), index, gap) {
        answer_add_gap(judge->answer, gap, source == judge->baseline ? "The baseline: " : "");
        whole &= !row_integer(gap, "incomplete");
    }
    long long compiles = row_integer(totals, "compiles");
    if (whole)
        judge_add(judge, name, OUTCOME_OK,
                  json_sprintf("%lld compile%s, no record lost", compiles, plural(compiles)), NULL);
    else
        judge_add(judge, name, OUTCOME_CANNOT_TELL,
                  json_string("cannot tell, for what is missing below"), NULL);
}

/* A `given` limit that is negative is the baseline's. */
static void check_count(struct judge *judge, const char *name, int64_t given, int64_t earlier,
                        json_t *offenders)
{
    int64_t count = row_integer(judge->totals, name) + earlier;
    char words[64];
    long long limit = given < 0 ? row_integer(judge->allowed, name) : given;
    snprintf(words, sizeof words, "the %s %lld", given < 0 ? "baseline has" : "limit is", limit);
    judge_measure(judge,
                  (struct measure){name, count > limit, given < 0,
                                   json_sprintf("%lld", (long long)count), words, offenders});
}

/* `changes` are the breaks that only the run or its baseline has. */
static void check_breaks(struct judge *judge, const struct budget *budget, json_t *changes)
{
    int64_t given = budget->max_graph_breaks;
    json_t *offenders = judge_offenders(
        judge, given < 0 ? changes : row_value(judge->report, "graph_breaks"), describe_break);
    bool is_unsure =
        budget->counts_earlier && given >= 0 && !ran_add_earlier(judge, "break", offenders);
    long long lines = (long long)json_array_size(offenders);
    if (is_unsure && lines <= given) {
        json_decref(offenders);
        judge_cannot_tell(judge, "graph_breaks", RAN_UNSEEN);
        return;
    }
    char words[64] = "none may be new";
    if (given >= 0)
        snprintf(words, sizeof words, "the limit is %lld", (long long)given);
    json_t *figure = given < 0 ? json_sprintf("%lld that the baseline lacks", lines)
                               : json_sprintf("%lld source line%s", lines, plural(lines));
    judge_measure(judge, (struct measure){"graph_breaks", lines > (given < 0 ? 0 : given),
                                          given < 0, figure, words, offenders});
}

static void check_time(struct judge *judge, int64_t given_us)
{
    double before_us = (double)row_integer(judge->allowed, "compile_us");
    double limit_us = before_us * BASELINE_TIME_RATIO > before_us + BASELINE_TIME_EXTRA_US
                          ? before_us * BASELINE_TIME_RATIO
                          : before_us + BASELINE_TIME_EXTRA_US;
    limit_us = given_us >= 0 ? (double)given_us : limit_us < 0x1p62 ? limit_us : 0x1p62;
    int64_t us = row_integer(judge->totals, "compile_us");
    bool exceeded = (double)us > limit_us;
    char words[64];
    snprintf(words, sizeof words, "the %s %s", given_us < 0 ? "baseline allows" : "limit is",
             text_duration((int64_t)limit_us).text);
    if (!exceeded && row_integer(judge->totals, "unfinished"))
        judge_cannot_tell(judge, "compile_time", "a compile never finished");
    else if (exceeded && given_us < 0 && row_integer(judge->allowed, "unfinished"))
        judge_cannot_tell(judge, "compile_time", "a compile of the baseline never finished");
    else if (row_integer(judge->totals, "compiles") &&
             !row_integer(judge->totals, "timed_compiles"))
        judge_cannot_tell(judge, "compile_time", "the run holds no times");
    else
        judge_measure(
            judge, (struct measure){"compile_time", exceeded, given_us < 0,
                                    json_string(row_is_null(judge->totals, "compile_us")
                                                    ? "no time"
                                                    : text_duration(us).text),
                                    words, judge_offenders(judge, judge->slowest, describe_time)});
}

static void check_hit_rate(struct judge *judge, double given)
{
    double least = given < 0 ? hit_rate_of(judge->allowed) : given;
    double rate = hit_rate_of(judge->totals);
    char words[64];
    snprintf(words, sizeof words, "the %s %.1f%%", given < 0 ? "baseline has" : "least allowed is",
             least * 100);
    if (least <= 0)
        judge_add(judge, "cache_hit_rate", OUTCOME_OK, json_string(words), NULL);
    else if (rate < 0)
        judge_cannot_tell(judge, "cache_hit_rate", "the run logged no cache lookup");
    else
        judge_measure(judge,
                      (struct measure){"cache_hit_rate", rate < least, given < 0,
                                       json_sprintf("%.1f%%", rate * 100), words,
                                       judge_offenders(judge, row_value(judge->report, "findings"),
                                                       describe_lookups)});
}

static bool is_build(const json_t *totals)
{
    int64_t commands = row_integer(totals, "build_compiles");
    return commands && commands == row_integer(totals, "compiles");
}

static void check_recompiles(struct judge *judge, const struct budget *budget)
{
    json_t *offenders =
        judge_offenders(judge, row_value(judge->report, "recompiles"), describe_recompiles);
    size_t own = json_array_size(offenders);
    if (budget->counts_earlier && budget->max_recompiles >= 0)
        ran_add_earlier(judge, "limit", offenders);
    check_count(judge, "recompiles", budget->max_recompiles,
                (int64_t)(json_array_size(offenders) - own), offenders);
}

/* Whether to judge what a build does not have. As a baseline, one sets no limit on another's. */
static bool is_asked(struct judge *judge, const char *name, bool is_given, bool is_in_baseline)
{
    bool build = is_build(judge->totals);
    bool asked = is_given || (is_in_baseline && !(build && is_build(judge->allowed)));
    if (asked && build)
        judge_cannot_tell(judge, name, "the run is a build, which has no such thing");
    return asked && !build;
}

static void check_tracing(struct judge *judge, const struct budget *budget, json_t *changes)
{
    if (is_asked(judge, "graph_breaks", budget->max_graph_breaks >= 0, judge->baseline))
        check_breaks(judge, budget, changes);
    if (is_asked(judge, "recompiles", budget->max_recompiles >= 0, judge->baseline))
        check_recompiles(judge, budget);
    if (is_asked(judge, "fallbacks", budget->max_fallbacks >= 0,
                 json_is_array(row_value(judge->baseline, "fallbacks"))))
        ran_check_fallbacks(judge, budget->max_fallbacks);
    ran_check_ops(judge);
    if (is_asked(judge, "compiled_share", budget->min_compiled_share >= 0, false))
        ran_check_share(judge, budget->min_compiled_share);
}

/* A limit that was given replaces the baseline's. */
static void check_limits(struct judge *judge, const struct budget *budget, json_t *changes)
{
    const json_t *report = judge->report;
    const json_t *baseline = judge->baseline;
    check_records(judge, report, judge->totals, "records");
    if (baseline)
        check_records(judge, baseline, judge->allowed, "baseline_records");
    else if (budget->is_own_baseline)
        judge_cannot_tell(judge, "baseline_records",
                          "the baseline names this run, and no earlier one");
    check_tracing(judge, budget, changes);
    if (baseline || budget->max_failures >= 0)
        check_count(judge, "failures", budget->max_failures, 0,
                    judge_offenders(judge, row_value(report, "findings"), describe_failure));
    if (row_integer(judge->allowed, "timed_compiles") || budget->max_compile_us >= 0)
        check_time(judge, budget->max_compile_us);
    if (hit_rate_of(judge->allowed) >= 0 || budget->min_cache_hit_rate >= 0)
        check_hit_rate(judge, budget->min_cache_hit_rate);
}

json_t *check_build(struct query_session *session, json_t *run, const struct budget *budget)
{
    struct asker asker = {.session = session};
    json_t *answer = answer_begin(&asker);
    json_t *report = json_deep_copy(answer);
    findings_ask_ahead(&asker, run);
    report_add_figures(&asker, report, run);
    json_t *changes =
        budget->baseline ? baseline_changed_breaks(&asker, budget->baseline, run) : NULL;
    json_t *slowest = is_build(row_value(report, "summary"))
                          ? ask_rows(&asker, "slowest_commands", params_for_run(run))
                          : json_incref(row_value(report, "functions"));
    json_t *lapses = ask_rows(&asker, "lapses", params_for_run(run));
    json_t *standing = budget->max_new_warnings >= 0 ? standing_read(&asker, run) : NULL;
    findings_add(&asker, report, run);
    json_t *totals = baseline_totals(&asker, report, run);
    /* Every measure looks for its gaps in the report, and so must find a rebuild there. */
    report = answer_end(&asker, report);
    struct judge judge = {.answer = ask_finish(&asker, answer),
                          .report = report,
                          .totals = totals,
                          .lapses = lapses,
                          .baseline = budget->baseline,
                          .allowed = row_value(budget->baseline, "totals"),
                          .slowest = slowest,
                          .rows = json_array()};
    if (judge.answer) {
        json_object_set_new(judge.answer, "checks", json_array());
        check_limits(&judge, budget, changes);
        if (standing)
            warnings_check(&judge, run, standing, budget->max_new_warnings);
        judge_conclude(&judge, run);
    }
    json_decref(standing);
    json_decref(changes);
    json_decref(slowest);
    json_decref(lapses);
    json_decref(judge.rows);
    json_decref(judge.totals);
    json_decref(report);
    return judge.answer;
}
