/* judge.c: see judge.h. */
#include "client/answer/judge.h"

#include "common/str.h"

#include <string.h>

enum {
    SHOWN_OFFENDERS = 10
};

static const struct {
    const char *name;
    const char *word;
    const char *verdict;
    const char *tone;
} outcomes[] = {
    {"ok", "ok", "passed", "good"},
    {"cannot_tell", "????", "cannot tell", "warn"},
    {"failed", "FAIL", "failed", "bad"},
};

static void lay_out(struct judge *judge, json_t *check, enum outcome outcome)
{
    struct buf name = {0};
    for (const char *c = row_text(check, "check"); *c; c++)
        buf_putc(&name, (char)(*c == '_' ? ' ' : *c));
    json_object_set_new(check, "summary",
                        json_sprintf("%s: %s", buf_text(&name), row_text(check, "detail")));
    buf_free(&name);
    json_t *row = json_pack("{s:s, s:s, s:O}", "word", outcomes[outcome].word, "tone",
                            outcomes[outcome].tone, "text", row_value(check, "summary"));
    section_add(row, (struct section){NULL, "summary detail", SHOWN_OFFENDERS},
                row_value(check, "offenders"));
    json_array_append_new(judge->rows, row);
}

void judge_add(struct judge *judge, const char *name, enum outcome outcome, json_t *detail,
               json_t *offenders)
{
    if (outcome != OUTCOME_FAILED || !offenders) {
        json_decref(offenders);
        offenders = json_array();
    }
    json_t *check =
        json_pack("{s:s, s:b, s:s, s:o, s:o}", "check", name, "passed", outcome == OUTCOME_OK,
                  "outcome", outcomes[outcome].name, "detail", detail, "offenders", offenders);
    lay_out(judge, check, outcome);
    json_array_append_new(json_object_get(judge->answer, "checks"), check);
    judge->worst = outcome > judge->worst ? outcome : judge->worst;
}

void judge_cannot_tell(struct judge *judge, const char *name, const char *why)
{
    judge_add(judge, name, OUTCOME_CANNOT_TELL, json_sprintf("cannot tell, since %s", why), NULL);
}

/* A fallback is seen by its break, its failure or its last recompile. */
static bool is_hidden(const json_t *source, const char *measure)
{
    if (strcmp(measure, "fallbacks") != 0)
        return answer_gap_hiding(source, measure);
    return answer_gap_hiding(source, "graph_breaks") || answer_gap_hiding(source, "recompiles") ||
           answer_gap_hiding(source, "failures");
}

void judge_measure(struct judge *judge, struct measure measure)
{
    const char *figure = json_string_value(measure.figure);
    bool hidden = is_hidden(judge->report, measure.name);
    bool limit_hidden = measure.by_baseline && is_hidden(judge->baseline, measure.name);
    /* More lookups could move a rate either way. */
    bool is_bound = strcmp(measure.name, "cache_hit_rate") != 0;
    enum outcome outcome = measure.exceeded ? OUTCOME_FAILED : OUTCOME_OK;
    if (measure.exceeded ? limit_hidden || (hidden && !is_bound) : hidden)
        outcome = OUTCOME_CANNOT_TELL;
    json_t *detail =
        outcome == OUTCOME_CANNOT_TELL
            ? json_sprintf("cannot tell, for what is missing below; the records show %s, and %s",
                           figure, measure.limit)
            : json_sprintf("%s%s; %s", hidden ? "at least " : "", figure, measure.limit);
    judge_add(judge, measure.name, outcome, detail, measure.offenders);
    json_decref(measure.figure);
}

/* The first finding of each event, by the event's id. */
static json_t *findings_by_event(const struct judge *judge)
{
    json_t *by_event = json_object();
    json_t *findings = row_value(judge->report, "findings");
    for (size_t i = json_array_size(findings); i-- > 0;) {
        json_t *finding = json_array_get(findings, i);
        if (!row_is_null(finding, "event_id"))
            json_object_set(by_event, name_of_id(row_value(finding, "event_id")).text, finding);
    }
    return by_event;
}

/* The finding that a row of one of the report's lists gave rise to, or else the row. */
static json_t *finding_of(const json_t *by_event, json_t *row)
{
    json_t *finding = json_object_get(by_event, name_of_id(row_value(row, "event_id")).text);
    return finding && row_is_null(row, "title") ? finding : row;
}

/* Takes `text`. */
static json_t *offender_new(json_t *row, json_t *finding, json_t *text)
{
    json_t *offender = row_pick(row, "name", "file", "line", NULL);
    json_object_update_new(offender, row_pick(finding, "subject", "user_file", "user_line", NULL));
    if (row_is_null(offender, "name"))
        json_object_set(offender, "name", row_value(offender, "subject"));
    bool is_users = !row_is_null(offender, "user_file");
    const char *line = is_users ? "user_line" : "line";
    struct buf place = {0};
    buf_puts(&place, row_text(offender, is_users ? "user_file" : "file"));
    if (!row_is_null(offender, line))
        buf_printf(&place, ":%lld", (long long)row_integer(offender, line));
    const char *before = place.len ? " in " : "in ";
    if (!row_is_null(offender, "subject")) {
        buf_printf(&place, "%s%s", before, row_text(offender, "subject"));
    } else if (strcmp(path_base(row_text(offender, "name")), path_base(buf_text(&place))) != 0) {
        buf_puts(&place, before);
        put_function(&place, offender);
    }
    json_object_set_new(offender, "summary",
                        json_sprintf("%s: %s", buf_text(&place), json_string_value(text)));
    json_object_set_new(offender, "text", text);
    buf_free(&place);
    return offender;
}

json_t *judge_offenders(const struct judge *judge, json_t *rows, json_t *(*describe)(json_t *row))
{
    json_t *offenders = json_array();
    json_t *by_event = findings_by_event(judge);
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        json_t *text = describe(row);
        if (text)
            json_array_append_new(offenders, offender_new(row, finding_of(by_event, row), text));
    }
    json_decref(by_event);
    return offenders;
}

void judge_conclude(struct judge *judge, json_t *run)
{
    json_t *other = row_value(judge->baseline, "run");
    json_object_update_new(
        judge->answer,
        json_pack("{s:o, s:O, s:b, s:s, s:O, s:O}", "run", run_heading(run), "baseline", other,
                  "passed", judge->worst == OUTCOME_OK, "outcome", outcomes[judge->worst].name,
                  "totals", judge->totals, "findings", row_value(judge->report, "findings")));
    const char *verdict = outcomes[judge->worst].verdict;
    if (json_is_object(other))
        answer_set_title(judge->answer, "Check of run %lld (%s) against run %lld (%s): %s",
                         RUN_WORDS(run), RUN_WORDS(other), verdict);
    else
        answer_set_title(judge->answer, "Check of run %lld (%s)%s: %s", RUN_WORDS(run),
                         judge->baseline ? " against a saved baseline" : "", verdict);
    section_add(judge->answer, (struct section){.columns = "word word, text text"}, judge->rows);
}
