/* findings.c: see findings.h. */
#include "client/answer/findings.h"

#include "client/answer/producer.h"
#include "client/answer/remedy_layout.h"
#include "common/secret/secret.h"

#include <string.h>

enum {
    SHOWN_FINDINGS = 10,
    SHOWN_OF_EACH_KIND = 3,
    SHOWN_NOTES = 3,
    /* With the rest of a report, this fills a screen of 50 lines. */
    WHOLE_FINDINGS_LINES = 28,
    LINE_BYTES = 95,
    FINDINGS_WITH_SOURCE = 100,
    URGENCY_OF_A_LIBRARY = 3,
};

/* A break slows every call, so one that ran once at most matters less than its compile time says.
 */
static bool is_idle_break(const json_t *finding)
{
    return row_is(finding, "kind", "graph_break") && !row_is_null(finding, "runs") &&
           row_integer(finding, "runs") <= 1;
}

static int compare_findings(const json_t *a, const json_t *b)
{
    int order = (int)(row_integer(b, "stopped") - row_integer(a, "stopped"));
    if (!order)
        order = (int)(row_integer(a, "urgency") - row_integer(b, "urgency"));
    if (!order)
        order = row_is(b, "kind", "uncompiled") - row_is(a, "kind", "uncompiled");
    if (!order)
        order = is_idle_break(a) - is_idle_break(b);
    int64_t a_us = row_integer(a, "cost_us");
    int64_t b_us = row_integer(b, "cost_us");
    return order ? order : (a_us < b_us) - (a_us > b_us);
}

/* The user's line leads, and a library's comes second, by its path within the library. */
static json_t *row_of(const json_t *finding, size_t ranks_in_run)
{
    static const char *const tones[] = {"bad", "warn"};
    uint64_t urgency = (uint64_t)row_integer(finding, "urgency");
    json_t *row = row_pick(finding, "kind", "title", "detail", "command", "file", "line",
                           "compile_row_id", "event_id", NULL);
    if (row_integer(finding, "cost_us"))
        json_object_set(row, "cost_us", row_value(finding, "cost_us"));
    if (urgency < sizeof tones / sizeof *tones)
        json_object_set_new(row, "tone", json_string(tones[urgency]));
    if (!row_is_null(finding, "user_file")) {
        json_object_set(row, "file", row_value(finding, "user_file"));
        json_object_set(row, "line", row_value(finding, "user_line"));
    }
    /* A build's message spells the same place from where the compiler ran. */
    bool is_respelt = row_text(finding, "file")[0] != '/' &&
                      row_integer(row, "line") == row_integer(finding, "line");
    const char *installed = strstr(row_text(finding, "file"), "-packages/");
    const char *path = installed ? installed + strlen("-packages/") : row_text(finding, "file");
    if (!row_is_null(finding, "file") && !is_respelt &&
        !row_is(row, "file", row_text(finding, "file")))
        json_object_set_new(row, "within",
                            json_sprintf("%s:%lld", path, (long long)row_integer(finding, "line")));
    struct buf ranks = {0};
    put_ranks(&ranks, row_value(finding, "ranks"));
    if (ranks_in_run > 1 && json_array_size(row_value(finding, "ranks")))
        json_object_set_new(row, "ranks", json_string(buf_text(&ranks)));
    buf_free(&ranks);
    /* The compiler's own advice is for when we have none, and the user can follow it. */
    if (row_is_null(finding, "remedy") && urgency < URGENCY_OF_A_LIBRARY) {
        json_object_set(row, "hint", row_value(finding, "hint"));
        json_object_set(row, "link", row_value(finding, "link"));
    }
    return row;
}

/* Thousands of findings can have the same words, which are then held once. */
static void share_values(json_t *row, const json_t *previous)
{
    const char *column;
    json_t *value;
    json_object_foreach (row, column, value)
        if (json_equal(value, json_object_get(previous, column)))
            json_object_set(row, column, json_object_get(previous, column));
}

/* One cause can fill the page with one kind, so room is kept for the first few of each. */
static void fold(json_t *rows)
{
    if (json_array_size(rows) <= SHOWN_FINDINGS + 1)
        return;
    json_t *seen = json_object();
    size_t room = SHOWN_FINDINGS;
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        json_int_t before = row_integer(seen, row_text(row, "kind"));
        json_object_set_new(seen, row_text(row, "kind"), json_integer(before + 1));
        if (room && before < SHOWN_OF_EACH_KIND)
            room--;
        else
            json_object_set_new(row, "folded", json_true());
    }
    json_array_foreach (rows, index, row)
        room -= room && json_object_del(row, "folded") == 0;
    json_decref(seen);
}

/* Source comes from the records, since the file may be elsewhere or edited since. */
static void add_source_lines(struct asker *asker, json_t *rows, const json_t *run)
{
    json_t *places = json_array();
    for (size_t i = 0; i < json_array_size(rows) && i < FINDINGS_WITH_SOURCE; i++)
        json_array_append_new(places, row_pick(json_array_get(rows, i), "kind", "file", "line",
                                               "event_id", "compile_row_id", NULL));
    json_t *params = params_for_run(run);
    json_object_set_new(params, "places", places);
    json_t *lines = ask_folder(asker, "source_lines", params);
    size_t index;
    json_t *line;
    json_array_foreach (lines, index, line) {
        json_t *row = json_array_get(rows, (size_t)row_integer(line, "position"));
        if (!*row_text(line, "text") ||
            (!row_is_null(row, "source") &&
             row_integer(row, "distance") <= row_integer(line, "distance")))
            continue;
        struct buf source = {0};
        buf_printf(&source, "%lld | %s", (long long)row_integer(line, "line"),
                   row_text(line, "text"));
        secret_mask(&source, SECRET_IN_MESSAGE);
        json_object_set_new(row, "source", json_string(buf_text(&source)));
        json_object_set(row, "distance", row_value(line, "distance"));
        buf_free(&source);
    }
    json_decref(lines);
}

/* About how many lines a row takes when it is shown whole. */
static size_t height_of(const json_t *row)
{
    static const char *const texts[] = {"title",  "file",   "source", "detail", "within",
                                        "remedy", "python", "trial",  "hint",   "link"};
    size_t lines = 1;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        for (const char *text = row_text(row, texts[i]); *text; text += *text == '\n') {
            size_t len = strcspn(text, "\n");
            lines += 1 + len / LINE_BYTES;
            text += len;
        }
    }
    return lines;
}

/* Those that come after a screenful get one line each, but for the first few failures. */
static void shorten(json_t *rows)
{
    size_t lines = 0;
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        /* A later row may refer to a setting that this one gives. */
        if (json_object_get(row, "folded") && json_object_get(row, "python"))
            lines += WHOLE_FINDINGS_LINES;
        lines += json_object_get(row, "folded") ? 0 : height_of(row);
        bool is_urgent = row_is(row, "tone", "bad") && index < SHOWN_OF_EACH_KIND;
        if (index && lines > WHOLE_FINDINGS_LINES && !is_urgent)
            json_object_set_new(row, "brief", json_true());
    }
}

static void lay_out(struct asker *asker, json_t *report, const json_t *findings, const json_t *run)
{
    size_t ranks = (size_t)row_integer(row_value(report, "summary"), "ranks");
    json_t *rows = json_array();
    json_t *given = json_object();
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *row = row_of(json_array_get(findings, i), ranks);
        remedy_lay_out(row, row_value(json_array_get(findings, i), "remedy"), run, given);
        share_values(row, json_array_get(rows, i - 1));
        json_array_append_new(rows, row);
    }
    json_decref(given);
    if (json_array_size(rows))
        add_source_lines(asker, rows, run);
    fold(rows);
    shorten(rows);
    section_add_new(
        report,
        (struct section){
            .title = "Findings",
            .columns = "title title, cost_us time Cost, ranks aside, file place, command link, "
                       "source source, detail detail, within detail within, remedy copy Fix:, "
                       "python paste Paste:, trial shell Try:, hint detail Hint:, "
                       "link detail See"},
        rows);
}

/* Notes with the same words share a line, which has a place only if they all have that one. */
static void lay_out_notes(json_t *report, const json_t *notes)
{
    json_t *by_words = json_object();
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(notes); i++) {
        json_t *note = json_array_get(notes, i);
        json_t *row = row_of(note, 0);
        json_t *first = json_object_get(by_words, row_text(note, "expected"));
        if (!first) {
            json_object_set(row, "expected", row_value(note, "expected"));
            json_object_set(by_words, row_text(note, "expected"), row);
            json_array_append(rows, row);
        } else if (!row_is(first, "file", row_text(row, "file")) ||
                   row_integer(first, "line") != row_integer(row, "line")) {
            json_object_del(first, "file");
        }
        json_object_del(row, "tone");
        json_decref(row);
    }
    json_decref(by_words);
    section_add_new(
        report, (struct section){"Expected", "expected sentence, file place", SHOWN_NOTES}, rows);
}

/* Moves what a row has for one of the report's lists to that list. */
static void move_to_list(json_t *report, json_t *row)
{
    if (!row_is_null(row, "list")) {
        json_t *entry = row_pick(row, "name", "file", "line", "count", "cost_us", "compile_row_id",
                                 "event_id", NULL);
        json_object_update(entry, row_value(row, "list_fields"));
        json_array_append_new(json_object_get(report, row_text(row, "list")), entry);
    }
    json_object_del(row, "list");
    json_object_del(row, "list_fields");
    json_object_del(row, "name");
}

void findings_ask_ahead(struct asker *asker, const json_t *run)
{
    /* Even a small run's take long to plan. */
    if (asker->caught_up)
        ask_ahead(asker, "findings", params_for_run(run));
}

void findings_add(struct asker *asker, json_t *report, const json_t *run)
{
    static const char *const lists[] = {"unfinished", "failures",   "fallbacks",
                                        "recompiles", "recaptures", "graph_breaks",
                                        "bypasses",   "misses",     "cudagraph_skips"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        json_object_set_new(report, lists[i], json_array());
    for (const struct producer *const *each = producers; *each; each++)
        json_object_set_new(report, (*each)->name, json_array());

    json_t *findings = json_array();
    json_t *notes = json_array();
    json_t *rows = ask_rows(asker, "findings", params_for_run(run));
    size_t index;
    json_t *row;
    for (size_t i = 1; i < json_array_size(rows); i++)
        share_values(json_array_get(rows, i), json_array_get(rows, i - 1));
    json_array_foreach (rows, index, row) {
        move_to_list(report, row);
        bool is_note = !row_is_null(row, "expected");
        if (!is_note)
            json_object_del(row, "expected");
        if (!row_is_null(row, "title"))
            json_array_append(is_note ? notes : findings, row);
    }
    json_decref(rows);
    rows_sort(findings, compare_findings);
    json_object_set_new(report, "findings", findings);
    rows_sort(notes, compare_findings);
    json_object_set_new(report, "notes", notes);
}

void findings_lay_out(struct asker *asker, json_t *report, const json_t *run)
{
    lay_out(asker, report, row_value(report, "findings"), run);
    lay_out_notes(report, row_value(report, "notes"));
}
