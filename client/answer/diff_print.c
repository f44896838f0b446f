/* diff_print.c: the comparison of two runs as text: what changed, then where the time moved. */
#include "client/answer/ask.h"
#include "client/answer/native.h"
#include "client/answer/page.h"
#include "client/answer/sections.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_CHANGES = 10,
    SHOWN_TIMES = 5,
};

static void print_totals(json_t *old, json_t *new)
{
    print_part(stdout, STYLE_BOLD, "From ");
    page_run(STYLE_BOLD, old);
    print_part(stdout, STYLE_BOLD, " to ");
    page_run(STYLE_BOLD, new);
    putchar('\n');
    json_t *before = json_object_get(old, "summary");
    json_t *after = json_object_get(new, "summary");
    page_times(row_integer(before, "compile_us"), row_integer(after, "compile_us"));
    printf(" in all, for %s -> ", text_count(row_integer(before, "compiles")).text);
    printf("%s compiles\n", text_count(row_integer(after, "compiles")).text);
}

static void print_configs(json_t *configs, const struct page *page)
{
    size_t shown = page_section(page, "Versions and settings", configs, SHOWN_CHANGES);
    for (size_t i = 0; i < shown; i++) {
        json_t *setting = json_array_get(configs, i);
        struct buf line = {0};
        buf_printf(&line, "  %s %s: %s -> %s", row_text(setting, "scope"),
                   row_text(setting, "name"),
                   row_is_null(setting, "old") ? "(absent)" : row_text(setting, "old"),
                   row_is_null(setting, "new") ? "(absent)" : row_text(setting, "new"));
        page_clipped(page, STYLE_PLAIN, 0, buf_text(&line));
        buf_free(&line);
    }
    page_rest("  ", configs, shown);
}

static void print_breaks(json_t *breaks, const struct page *page)
{
    size_t shown = page_section(page, "Graph breaks", breaks, SHOWN_CHANGES);
    for (size_t i = 0; i < shown; i++) {
        json_t *row = json_array_get(breaks, i);
        const char *change = row_text(row, "change");
        print_part(stdout, strcmp(change, "came") == 0 ? STYLE_RED : STYLE_GREEN, "  %s", change);
        page_place("  ", row);
        fputs("  ", stdout);
        page_clipped(page, STYLE_PLAIN, (int)strlen(row_text(row, "file")) + 14,
                     row_text(row, "reason"));
    }
    page_rest("  ", breaks, shown);
}

static void print_counts(json_t *old, json_t *new)
{
    static const char *const counts[][2] = {
        {"compiles", "compiles"},       {"recompiles", "recompiles"}, {"limit_hits", "limit hits"},
        {"failures", "failures"},       {"hits", "cache hits"},       {"misses", "cache misses"},
        {"bypasses", "cache bypasses"},
    };
    const char *before = "      ";
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        long long was = row_integer(old, counts[i][0]);
        long long now = row_integer(new, counts[i][0]);
        if (was != now)
            printf("%s%s %lld -> %lld", before, counts[i][1], was, now);
        before = was != now ? ", " : before;
    }
    if (*before == ',')
        putchar('\n');
}

static void print_function(json_t *function, const struct page *page)
{
    json_t *old = row_value(function, "old");
    json_t *new = row_value(function, "new");
    fputs("  ", stdout);
    if (json_is_null(old) || json_is_null(new))
        print_part(stdout, json_is_null(old) ? STYLE_RED : STYLE_GREEN, "%s  ",
                   json_is_null(old) ? "came" : "went");
    print_part(stdout, STYLE_PLAIN, "%s", function_name(function));
    page_place("  ", function);
    putchar('\n');
    if (!json_is_null(old) && !json_is_null(new))
        print_counts(old, new);
    if (json_equal(row_value(old, "recompile_reason"), row_value(new, "recompile_reason")))
        return;
    bool is_new = !row_is_null(new, "recompile_reason");
    int used = printf("      %s: ", is_new ? "recompiles on" : "no longer recompiles on");
    page_clipped(page, STYLE_PLAIN, used, row_text(is_new ? new : old, "recompile_reason"));
}

static void print_functions(json_t *functions, const struct page *page)
{
    json_t *changed = json_array();
    size_t index;
    json_t *function;
    json_array_foreach (functions, index, function)
        if (json_array_size(json_object_get(function, "changes")))
            json_array_append(changed, function);
    size_t shown = page_section(page, "Functions", changed, SHOWN_CHANGES);
    for (size_t i = 0; i < shown; i++)
        print_function(json_array_get(changed, i), page);
    page_rest("  ", changed, shown);
    json_decref(changed);
}

static void print_graphs(json_t *diff, const struct page *page)
{
    json_t *graphs = json_object_get(diff, "graphs");
    if (json_array_size(graphs) == 0)
        return;
    bool as_text = !row_is_null(json_array_get(graphs, 0), "diff");
    const struct page whole = {page->program, page->all || as_text};
    size_t shown = page_limit(&whole, graphs, SHOWN_CHANGES);
    page_heading("Changed graphs");
    for (size_t i = 0; i < shown; i++) {
        json_t *graph = json_array_get(graphs, i);
        print_part(stdout, STYLE_PLAIN, "  %s of %s", row_text(graph, "stage"),
                   function_name(graph));
        page_place("  ", graph);
        putchar('\n');
        page_diff(&whole, "    ", row_text(graph, "diff"), 0);
    }
    page_rest("  ", graphs, shown);
    if (!as_text)
        page_command(page, "  ", "diff %lld %lld --graphs",
                     (long long)row_integer(row_value(diff, "old"), "id"),
                     (long long)row_integer(row_value(diff, "new"), "id"));
}

static void print_time_changes(json_t *diff, const struct page *page)
{
    json_t *phases = json_object_get(diff, "phases");
    size_t shown = page_section(page, "Phases by change in self time", phases, SHOWN_TIMES);
    for (size_t i = 0; i < shown; i++) {
        json_t *phase = json_array_get(phases, i);
        page_times(row_integer(phase, "old_us"), row_integer(phase, "new_us"));
        print_line(stdout, STYLE_PLAIN, " %s", row_text(phase, "name"));
    }

    json_t *functions = json_object_get(diff, "functions");
    shown = json_array_size(functions) > 1 ? page_limit(page, functions, SHOWN_TIMES) : 0;
    if (shown)
        page_heading("Functions by change in time");
    for (size_t i = 0; i < shown; i++) {
        json_t *function = json_array_get(functions, i);
        page_times(row_integer(row_value(function, "old"), "duration_us"),
                   row_integer(row_value(function, "new"), "duration_us"));
        print_line(stdout, STYLE_PLAIN, " %s", function_name(function));
    }
}

static void print_gaps(json_t *run)
{
    json_t *summary = json_object_get(run, "summary");
    if (row_integer(summary, "timed_compiles"))
        return;
    print_line(stdout, STYLE_YELLOW, "Run %lld has no %s.", (long long)row_integer(run, "id"),
               row_integer(summary, "compiles") ? "times" : "compile");
    page_paragraph("", HOW_TO_CAPTURE);
}

void diff_print(json_t *diff, const struct page *page)
{
    json_t *old = json_object_get(diff, "old");
    json_t *new = json_object_get(diff, "new");
    print_totals(old, new);
    print_gaps(old);
    print_gaps(new);
    if (json_is_true(json_object_get(diff, "only_time_differs")))
        puts("The runs compiled the same things in the same way, and differ only in time.");
    print_configs(json_object_get(diff, "configs"), page);
    print_breaks(json_object_get(diff, "graph_breaks"), page);
    print_functions(json_object_get(diff, "functions"), page);
    if (rows_sum(row_value(new, "caches"), "misses") > rows_sum(row_value(old, "caches"), "misses"))
        page_command(page, "  ", "why-miss %lld --against %lld", (long long)row_integer(new, "id"),
                     (long long)row_integer(old, "id"));
    print_graphs(diff, page);
    print_time_changes(diff, page);
    if (!row_is_null(diff, "native"))
        native_diff_print(row_value(diff, "native"), page);
}
