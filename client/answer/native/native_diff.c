/* native_diff.c: what changed between two native builds. */
#include "client/answer/native/native.h"
#include "client/answer/native/native_causes.h"
#include "client/answer/native/page.h"

#include <string.h>

enum {
    CHANGE_COLUMNS = 34
};

/* Splits a command as the launcher quoted it. */
static json_t *words_of(const char *command)
{
    json_t *words = json_array();
    struct buf word = {0};
    bool quoted = false;
    for (const char *at = command; *command; at++) {
        if (!*at || (*at == ' ' && !quoted)) {
            json_array_append_new(words, json_string(buf_text(&word)));
            buf_clear(&word);
            if (!*at)
                break;
        } else if (*at == '\'') {
            quoted = !quoted;
        } else {
            at += *at == '\\' && !quoted && at[1];
            buf_putc(&word, *at);
        }
    }
    buf_free(&word);
    return words;
}

/* Notes in `change` a column that both sides have and that differs. */
static void compare_column(const json_t *unit, const char *old_key, const char *new_key,
                           json_t *change)
{
    if (row_is_null(unit, old_key) || row_is_null(unit, new_key) ||
        strcmp(row_text(unit, old_key), row_text(unit, new_key)) == 0)
        return;
    json_object_set(change, old_key, json_object_get(unit, old_key));
    json_object_set(change, new_key, json_object_get(unit, new_key));
}

/* What differs in a unit besides its time; an empty object if nothing does. */
static json_t *change_of(const json_t *unit)
{
    if (row_is_null(unit, "old_status") || row_is_null(unit, "new_status"))
        return json_pack("{ss}", "only_in", row_is_null(unit, "old_status") ? "new" : "old");
    json_t *change = json_object();
    compare_column(unit, "old_status", "new_status", change);
    compare_column(unit, "old_cache_state", "new_cache_state", change);
    compare_column(unit, "old_compiler", "new_compiler", change);
    if (!row_is_null(unit, "old_command") && !row_is_null(unit, "new_command")) {
        json_t *old_words = words_of(row_text(unit, "old_command"));
        json_t *new_words = words_of(row_text(unit, "new_command"));
        native_compare_arguments(old_words, new_words, change);
        json_decref(old_words);
        json_decref(new_words);
    }
    return change;
}

static void add_units(json_t *diff, const json_t *rows)
{
    json_t *groups = json_object();
    json_t *units = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_t *change = change_of(row);
        if (json_object_size(change))
            native_fold(groups, change, row_text(row, "file"),
                        row_integer(row, row_is_null(row, "new_us") ? "old_us" : "new_us"));
        else
            json_decref(change);
        if (i < NATIVE_KEPT_ROWS && row_integer(row, "old_us") != row_integer(row, "new_us"))
            json_array_append_new(units,
                                  json_pack("{sOsOsOsO}", "action", json_object_get(row, "action"),
                                            "name", json_object_get(row, "file"), "old_us",
                                            json_object_get(row, "old_us"), "new_us",
                                            json_object_get(row, "new_us")));
    }
    json_object_set_new(diff, "changes", native_ranked(groups));
    json_object_set_new(diff, "units", units);
}

json_t *native_diff(struct asker *asker, json_t *old, json_t *new)
{
    json_t *before = native_summary(asker, old);
    json_t *after = native_summary(asker, new);
    if (json_is_null(before) && json_is_null(after))
        return json_null();
    json_t *diff = json_pack("{s:o, s:o}", "old", before, "new", after);
    json_t *params = json_pack("{s:O, s:O, s:i}", "old", row_value(old, "id"), "new",
                               row_value(new, "id"), "limit", NATIVE_KEPT_ROWS);
    /* Against a run with no traces, every header would seem to have come or gone. */
    bool traced = row_integer(before, "traced") && row_integer(after, "traced");
    json_object_set_new(
        diff, "headers",
        traced ? ask_rows(asker, "producers/native/queries/diff_headers", json_incref(params))
               : json_array());
    json_object_set_new(
        diff, "template_sets",
        traced ? ask_rows(asker, "producers/native/queries/diff_templates", json_incref(params))
               : json_array());
    json_t *units = ask_rows(asker, "producers/native/queries/diff_units", params);
    add_units(diff, units);
    json_decref(units);
    return diff;
}

static void print_total(const json_t *diff, const char *label, const char *column,
                        struct short_text (*format)(int64_t))
{
    const json_t *before = json_object_get(diff, "old");
    const json_t *after = json_object_get(diff, "new");
    if (!row_integer(before, column) && !row_integer(after, column))
        return;
    bool old_known = !row_is_null(before, column);
    bool new_known = !row_is_null(after, column);
    print_part(stdout, STYLE_PLAIN, "  %-14s %9s -> %9s", label,
               old_known ? format(row_integer(before, column)).text : "-",
               new_known ? format(row_integer(after, column)).text : "-");
    double old_value = row_number(before, column);
    if (new_known && old_value > 0 && old_value != row_number(after, column))
        print_part(stdout, STYLE_DIM, "  %+.0f%%",
                   100 * (row_number(after, column) / old_value - 1));
    putchar('\n');
}

static void print_pair(const json_t *change, const char *label, const char *old_key,
                       const char *new_key)
{
    if (json_object_get(change, old_key))
        print_line(stdout, STYLE_PLAIN, "    %s: %s -> %s", label, row_text(change, old_key),
                   row_text(change, new_key));
}

static void print_changes(const json_t *changes, const struct page *page)
{
    size_t shown = page_section(page, "Changes", changes, NATIVE_SHOWN_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const json_t *change = json_array_get(changes, i);
        int64_t count = row_integer(change, "count");
        print_part(stdout, STYLE_PLAIN, "  %s step%s", text_count(count).text, plural(count));
        if (json_object_get(change, "only_in"))
            print_part(stdout, STYLE_PLAIN, " only in the %s run", row_text(change, "only_in"));
        putchar('\n');
        print_pair(change, "status", "old_status", "new_status");
        print_pair(change, "ccache", "old_cache_state", "new_cache_state");
        print_pair(change, "compiler", "old_compiler", "new_compiler");
        native_print_arguments(change, page);
        native_print_files(change, page);
    }
    page_rest("  ", changes, shown);
}

static void print_times(const json_t *rows, const char *title, bool paths, const struct page *page)
{
    size_t shown = page_section(page, title, rows, NATIVE_SHOWN_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        page_times(row_integer(row, "old_us"), row_integer(row, "new_us"));
        putchar(' ');
        (paths ? page_path : page_clipped)(page, STYLE_PLAIN, CHANGE_COLUMNS,
                                           row_text(row, "name"));
    }
}

void native_diff_print(const json_t *diff, const struct page *page)
{
    page_heading("Native build");
    print_total(diff, "compiles", "compiles", text_count);
    print_total(diff, "failed", "failed", text_count);
    print_total(diff, "warnings", "warnings", text_count);
    print_total(diff, "ccache hits", "cache_hits", text_count);
    print_total(diff, "ccache misses", "cache_misses", text_count);
    print_total(diff, "compile time", "compile_us", text_duration);
    print_total(diff, "front end", "frontend_us", text_duration);
    print_total(diff, "back end", "backend_us", text_duration);
    print_total(diff, "link time", "link_us", text_duration);
    print_total(diff, "CPU time", "cpu_us", text_duration);
    print_total(diff, "peak memory", "peak_memory_bytes", text_size);
    print_changes(json_object_get(diff, "changes"), page);
    print_times(json_object_get(diff, "units"), "Steps, by change in time", true, page);
    print_times(json_object_get(diff, "headers"), "Headers, by change in time", true, page);
    print_times(json_object_get(diff, "template_sets"), "Template sets, by change in time", false,
                page);
}
