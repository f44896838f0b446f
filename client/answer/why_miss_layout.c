/* why_miss_layout.c: see why_miss_layout.h. */
#include "client/answer/why_miss_layout.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_CAUSES = 8,
    SHOWN_CHANGES = 8,
    SHOWN_FUNCTIONS = 3,
};

/* The row of `words` that fits the cause's first lookup most closely. */
static json_t *wording_of(json_t *words, json_t *cause, const char *topic)
{
    json_t *lookup = json_array_get(row_value(cause, "lookups"), 0);
    size_t index;
    json_t *row;
    json_array_foreach (words, index, row)
        if (row_is(row, "topic", topic) &&
            (row_is_null(row, "source") || row_is(lookup, "source", row_text(row, "source"))) &&
            (row_is_null(row, "cache") || row_is(lookup, "cache", row_text(row, "cache"))))
            return row;
    return NULL;
}

static const char *topic_of(json_t *answer, json_t *cause)
{
    if (row_is(cause, "cause", "first_compile") && !row_is_null(answer, "against"))
        return "absent";
    if (row_is(cause, "cause", "same_key") && !row_is_null(cause, "reason"))
        return "explained";
    return row_text(cause, "cause");
}

static void add_changes(json_t *holder, const json_t *changes)
{
    json_t *rows = json_array();
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change) {
        json_t *row = row_pick(change, "diff", NULL);
        json_object_set_new(row, "tone", json_string("warn"));
        json_object_set_new(
            row, "text",
            json_sprintf("%s: %s", row_text(change, "label"), row_text(change, "summary")));
        /* However many inputs changed, the graph is worth its lines. */
        if (index >= SHOWN_CHANGES && row_is_null(change, "diff"))
            json_object_set_new(row, "folded", json_true());
        json_array_append_new(rows, row);
    }
    section_add_new(holder, (struct section){.columns = "text text, diff diff"}, rows);
}

static void count_lookup(json_t *function, json_t *lookup)
{
    char *what = row_is(lookup, "direction", "backward")
                     ? memory_format("%s backward", row_text(lookup, "cache"))
                     : memory_format("%s", row_text(lookup, "cache"));
    json_t *counts = json_object_get(function, "counts");
    json_object_set_new(counts, what, json_integer(row_integer(counts, what) + 1));
    free(what);
}

/* A row for each function among the lookups, with `counts` of them by cache and direction. */
static json_t *by_function(json_t *lookups)
{
    json_t *functions = json_array();
    json_t *known = json_object();
    size_t index;
    json_t *lookup;
    json_array_foreach (lookups, index, lookup) {
        char *key =
            memory_format("%s %s %s %lld", row_text(lookup, "name"), row_text(lookup, "wraps"),
                          row_text(lookup, "file"), (long long)row_integer(lookup, "line"));
        if (!json_object_get(known, key)) {
            json_t *function = row_pick(lookup, "file", "line", "compile_row_id", NULL);
            json_object_set_new(function, "text", function_after("in ", lookup));
            json_object_set_new(function, "counts", json_object());
            json_object_set(known, key, function);
            json_array_append_new(functions, function);
        }
        count_lookup(json_object_get(known, key), lookup);
        free(key);
    }
    json_decref(known);
    return functions;
}

static void add_functions(json_t *holder, json_t *lookups)
{
    json_t *functions = by_function(lookups);
    size_t index;
    json_t *function;
    json_array_foreach (functions, index, function) {
        struct buf text = {0};
        const char *what;
        json_t *count;
        json_object_foreach (json_object_get(function, "counts"), what, count) {
            buf_printf(&text, "%s%s", text.len ? ", " : "", what);
            if (json_integer_value(count) > 1)
                buf_printf(&text, " x%lld", (long long)json_integer_value(count));
        }
        json_object_set_new(function, "counts", json_string(buf_text(&text)));
        buf_free(&text);
    }
    section_add_new(holder,
                    (struct section){NULL, "text text, file place, counts aside", SHOWN_FUNCTIONS},
                    functions);
}

static void add_earlier(json_t *holder, json_t *cause)
{
    json_t *earlier = json_object_get(cause, "compared_with");
    if (json_is_null(earlier))
        return;
    section_say(holder, "note", "compared with a %s in run %lld (%s)%s%s%s%s, %s",
                row_is_null(earlier, "state") ? "lookup" : row_text(earlier, "state"),
                (long long)row_integer(earlier, "run_id"), row_text(earlier, "run_name"),
                row_is_null(earlier, "compile_id") ? "" : ", compile ",
                row_text(earlier, "compile_id"),
                row_is_null(earlier, "other_host") ? "" : ", on another host, ",
                row_text(earlier, "other_host"), text_time(row_integer(earlier, "time_us")).text);
}

static json_t *cause_row(json_t *answer, json_t *words, size_t index, json_t *cause)
{
    json_t *lookups = json_object_get(cause, "lookups");
    json_t *wording = wording_of(words, cause, topic_of(answer, cause));
    int64_t cost_us = row_integer(cause, "cost_us");
    json_t *row = row_pick(cause, "reason", NULL);
    json_object_set_new(row, "title",
                        json_sprintf("%zu. %s (%zu lookup%s%s%s)", index + 1,
                                     row_text(wording, "title"), json_array_size(lookups),
                                     plural((int64_t)json_array_size(lookups)), cost_us ? ", " : "",
                                     cost_us ? text_duration(cost_us).text : ""));
    add_changes(row, json_object_get(cause, "changes"));
    add_functions(row, lookups);
    add_earlier(row, cause);
    if (json_is_true(row_value(cause, "from_fx_components")))
        section_say(row, "note", "%s", row_text(wording_of(words, cause, "stand_in"), "title"));
    json_t *closest = row_value(cause, "closest");
    long long closest_id = row_integer(closest, "run_id");
    if (closest_id)
        section_add_new(
            row, (struct section){.columns = "text text, command link"},
            json_pack("[{s:o, s:o}]", "text",
                      json_sprintf("an older key, in run %lld (%s), differs less:", closest_id,
                                   row_text(closest, "run_name")),
                      "command",
                      json_sprintf("why-miss %lld --against %lld",
                                   (long long)row_integer(row_value(answer, "run"), "id"),
                                   closest_id)));
    if (!row_is_null(wording, "advice"))
        section_say(row, "detail", "%s", row_text(wording, "advice"));
    return row;
}

static void set_title(json_t *answer, json_t *caches)
{
    struct buf title = {0};
    buf_printf(&title, "Cache lookups of run %lld (%s)", RUN_WORDS(row_value(answer, "run")));
    if (!row_is_null(answer, "against"))
        buf_printf(&title, " against run %lld (%s)", RUN_WORDS(row_value(answer, "against")));
    buf_printf(&title, ": %s hit, %s missed", text_count(rows_sum(caches, "hits")).text,
               text_count(rows_sum(caches, "misses")).text);
    if (rows_sum(caches, "bypasses"))
        buf_printf(&title, ", %s bypassed", text_count(rows_sum(caches, "bypasses")).text);
    answer_set_title(answer, "%s", buf_text(&title));
    buf_free(&title);
}

static void add_no_lookup(json_t *answer, json_t *words)
{
    answer_add_lead(answer, "This run logged no cache lookup.");
    size_t index;
    json_t *row;
    json_array_foreach (words, index, row)
        if (row_is(row, "topic", "no_lookup"))
            answer_add_lead(answer, "%s", row_text(row, "advice"));
}

void why_miss_lay_out(json_t *answer, json_t *words)
{
    json_t *caches = json_object_get(answer, "caches");
    set_title(answer, caches);
    if (json_array_size(caches) == 0)
        add_no_lookup(answer, words);
    else if (!rows_sum(caches, "misses") && !rows_sum(caches, "bypasses"))
        answer_add_lead(answer, "Every lookup hit.");

    json_t *rows = json_array();
    size_t index;
    json_t *cause;
    json_array_foreach (json_object_get(answer, "causes"), index, cause)
        json_array_append_new(rows, cause_row(answer, words, index, cause));
    section_add_new(answer, (struct section){NULL, "title heading, reason detail", SHOWN_CAUSES},
                    rows);
}
