/* diff.c: builds the comparison of two runs. */
#include "client/answer/bounds.h"
#include "client/answer/diff_layout.h"
#include "client/answer/line_diff.h"
#include "client/answer/measure/measure.h"
#include "client/answer/producer.h"
#include "client/answer/reports.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIFF_CONTEXT_LINES = 3,
    /* Their graphs are read together, and can be large. */
    BATCH_COMPILES = 64
};

static json_t *compiles_of(const json_t *function, const char *side)
{
    return row_value(row_value(function, side), "compile_row_ids");
}

/* For each function, one side's graphs as arrays by stage. A NULL `role` means all. */
static json_t *graphs_by_stage(struct asker *asker, json_t *functions, const char *side,
                               const char *role)
{
    json_t *all = json_array();
    json_t *ids = json_array();
    json_t *by_compile = json_object();
    for (size_t i = 0; i < json_array_size(functions); i++) {
        json_t *own = compiles_of(json_array_get(functions, i), side);
        json_array_extend(ids, own);
        json_array_append_new(all, json_object());
        for (size_t k = 0; k < json_array_size(own); k++)
            json_object_set(by_compile, name_of_id(json_array_get(own, k)).text,
                            json_array_get(all, i));
    }
    json_t *rows = ask_rows(asker, "diff/graphs",
                            json_pack("{s:o, s:n, s:s?, s:b}", "compiles", ids, "stage", "role",
                                      role, "logged", !role));
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        json_t *stages = row_value(by_compile, name_of_id(row_value(row, "compile_row_id")).text);
        if (!json_object_get(stages, row_text(row, "stage")))
            json_object_set_new(stages, row_text(row, "stage"), json_array());
        json_array_append(json_object_get(stages, row_text(row, "stage")), row);
    }
    json_decref(rows);
    json_decref(by_compile);
    return all;
}

static void compare_graph(json_t *changed, json_t *function, json_t *old, json_t *new, bool as_text)
{
    /* A log and a trace lay out one graph differently. */
    if (!old || row_integer(old, "is_printed") != row_integer(new, "is_printed") ||
        row_is_null(old, "text") || row_is_null(new, "text") ||
        line_diff_is_empty(row_text(old, "text"), row_text(new, "text")))
        return;
    json_t *graph = row_pick(function, "name", "file", "line", "wraps", NULL);
    json_object_update_new(graph, json_pack("{s:O, s:O, s:O}", "stage", row_value(new, "stage"),
                                            "old_event_id", row_value(old, "event_id"),
                                            "new_event_id", row_value(new, "event_id")));
    if (as_text) {
        struct buf text = {0};
        line_diff_tidied(&text, (struct tidied){row_text(old, "text"), row_text(old, "logged")},
                         (struct tidied){row_text(new, "text"), row_text(new, "logged")},
                         DIFF_CONTEXT_LINES);
        json_object_set_new(graph, "diff", json_string(buf_text(&text)));
        buf_free(&text);
    }
    json_array_append_new(changed, graph);
}

/* Pairs each function's graphs by stage and order. Without `as_text`, only those of the program. */
static void compare_batch(struct asker *asker, json_t *changed, json_t *functions, bool as_text)
{
    json_t *old = graphs_by_stage(asker, functions, "old", as_text ? NULL : "program");
    json_t *new = graphs_by_stage(asker, functions, "new", as_text ? NULL : "program");
    const char *stage;
    json_t *graphs;
    for (size_t k = 0; k < json_array_size(functions); k++)
        json_object_foreach (json_array_get(new, k), stage, graphs)
            for (size_t i = 0; i < json_array_size(graphs); i++)
                compare_graph(changed, json_array_get(functions, k),
                              json_array_get(row_value(json_array_get(old, k), stage), i),
                              json_array_get(graphs, i), as_text);
    json_decref(old);
    json_decref(new);
}

static json_t *compare_graphs(struct asker *asker, json_t *functions, bool as_text)
{
    json_t *changed = json_array();
    json_t *batch = json_array();
    size_t compiles = 0;
    size_t index;
    json_t *function;
    json_array_foreach (functions, index, function) {
        size_t old = json_array_size(compiles_of(function, "old"));
        size_t new = json_array_size(compiles_of(function, "new"));
        if (old && new) {
            json_array_append(batch, function);
            compiles += old + new;
        }
        if (compiles >= BATCH_COMPILES || (compiles && index + 1 == json_array_size(functions))) {
            compare_batch(asker, changed, batch, as_text);
            json_array_clear(batch);
            compiles = 0;
        }
    }
    json_decref(batch);
    return changed;
}

static void forget_unknown(const json_t *diff, json_t *function, const char *side)
{
    json_t *facts = row_value(function, side);
    bounds_forget(facts, "duration_us", bounds_on_side(diff, side, "compile_time"));
    for (const struct diff_count *count = diff_counts; count->key; count++)
        bounds_forget(facts, count->key, bounds_on_side(diff, side, count->measure));
}

static void add_change(json_t *changes, const char *change)
{
    const char *last = json_string_value(json_array_get(changes, json_array_size(changes) - 1));
    if (!last || strcmp(last, change) != 0)
        json_array_append_new(changes, json_string(change));
}

/* Lists in the row's `changes` what is shown to differ about the function, besides its time. */
static bool note_changes(const json_t *diff, json_t *function)
{
    json_t *changes = json_array();
    json_object_set_new(function, "changes", changes);
    forget_unknown(diff, function, "old");
    forget_unknown(diff, function, "new");
    bool came = row_is_null(function, "old");
    if (came || row_is_null(function, "new")) {
        /* A log that does not say where a function is may also call it by another name. */
        if (!bounds_on_side(diff, came ? "old" : "new", "compiles") &&
            !(row_is_null(function, "file") &&
              bounds_on_side(diff, came ? "new" : "old", "compiles")))
            add_change(changes, came ? "came" : "went");
        return json_array_size(changes);
    }
    for (const struct diff_count *count = diff_counts; count->key; count++)
        if (diff_count_differs(diff, function, count) ||
            (strcmp(count->key, "recompiles") == 0 && diff_reason_differs(diff, function)))
            add_change(changes, count->change);
    return json_array_size(changes);
}

static void add_gaps(struct asker *asker, json_t *diff, const json_t *run, const json_t *other)
{
    answer_add_gaps(asker, diff, run, GAPS_ALL, true);
    json_t *gaps = ask_rows(
        asker, "diff/gaps",
        json_pack("{s:O, s:O}", "run", row_value(run, "id"), "other", row_value(other, "id")));
    char *whose = memory_format("Run %lld (%s): ", RUN_WORDS(run));
    for (size_t i = 0; i < json_array_size(gaps); i++)
        answer_add_gap(diff, json_array_get(gaps, i), whose);
    free(whose);
    json_decref(gaps);
}

static json_t *side_of(struct asker *asker, const json_t *diff, json_t *run)
{
    json_t *side = run_heading(run);
    json_object_set_new(side, "summary", run_summary(asker, run));
    json_object_set_new(side, "caches", run_caches(asker, run));
    bounds_note(row_value(side, "summary"), diff, run);
    return side;
}

static json_t *bounds_of(const json_t *diff, const char *side)
{
    return row_value(row_value(row_value(diff, side), "summary"), "lower_bounds");
}

json_t *diff_build(struct query_session *session, json_t *old, json_t *new, bool graphs)
{
    struct asker asker = {.session = session};
    json_t *diff = answer_begin(&asker);
    json_t *runs =
        json_pack("{s:O, s:O}", "old", row_value(old, "id"), "new", row_value(new, "id"));
    if (ask_is_worth_ahead(&asker, old) || ask_is_worth_ahead(&asker, new))
        ask_ahead(&asker, "diff/functions", json_incref(runs));
    add_gaps(&asker, diff, old, new);
    add_gaps(&asker, diff, new, old);
    json_object_set_new(diff, "old", side_of(&asker, diff, old));
    json_object_set_new(diff, "new", side_of(&asker, diff, new));
    diff_lay_out_totals(diff);

    json_t *params =
        json_pack("{s:O, s:O, s:n, s:n, s:n, s:O, s:O}", "old", row_value(old, "id"), "new",
                  row_value(new, "id"), "old_compile", "new_compile", "saved", "old_bounds",
                  bounds_of(diff, "old"), "new_bounds", bounds_of(diff, "new"));
    section_add_lists(&asker, diff, diff, "changes", json_incref(params));
    json_t *functions = ask_rows(&asker, "diff/functions", runs);
    json_t *changed_graphs = compare_graphs(&asker, functions, graphs);
    bool changed = json_array_size(row_value(diff, "graph_breaks")) ||
                   json_array_size(row_value(diff, "configs"));
    size_t index;
    json_t *function;
    json_array_foreach (functions, index, function)
        changed |= note_changes(diff, function);
    measure_diff(&asker, diff, old, new);
    changed |= row_is(row_value(diff, "results"), "results", "differ");
    bool alike = !changed && !json_array_size(changed_graphs) && json_array_size(functions) &&
                 json_is_true(row_value(diff, "complete")) &&
                 !json_array_size(bounds_of(diff, "old")) &&
                 !json_array_size(bounds_of(diff, "new"));
    json_object_update_new(diff, json_pack("{s:b, s:o, s:o}", "only_time_differs", alike,
                                           "functions", functions, "graphs", changed_graphs));
    if (alike)
        answer_add_lead(diff, "The runs compiled the same things in the same way, and differ only "
                              "in time.");
    diff_lay_out_functions(diff);
    section_add_lists(&asker, diff, diff, "time_changes", params);
    for (const struct producer *const *each = producers; *each; each++)
        json_object_set_new(diff, (*each)->name, (*each)->diff(&asker, diff, old, new));
    bounds_weigh(diff, row_value(diff, "phases"));
    bounds_weigh_sections(diff);
    return answer_end(&asker, diff);
}
