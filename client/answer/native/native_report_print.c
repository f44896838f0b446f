/* native_report_print.c: the native sections of a report, as text. */
#include "client/answer/native/native.h"
#include "client/answer/native/native_schedule.h"
#include "client/answer/native/page.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/str.h"

#include <stdlib.h>

enum {
    SHOWN_CHAINS = 3,
    SHOWN_MINOR_ROWS = 5,
    SHOWN_MEMORY_ROWS = 3,
    TIME_COLUMNS = 13,
    COUNTED_COLUMNS = 21,
};

static struct short_text time_of(const json_t *row, const char *column)
{
    return text_duration(row_integer(row, column));
}

static struct short_text count_of(const json_t *row, const char *column)
{
    return text_count(row_integer(row, column));
}

static void print_work(const json_t *summary, const char *noun, int64_t count, const char *time)
{
    if (count)
        print_line(stdout, STYLE_PLAIN, "  %9s  in %s %s%s", time_of(summary, time).text,
                   text_count(count).text, noun, plural(count));
}

/* The other times are by the clock, so they hold whatever a step waited for. */
static void print_cpu(const json_t *summary)
{
    if (row_is_null(summary, "cpu_us"))
        return;
    double wall_us = row_number(summary, "compile_us") + row_number(summary, "link_us");
    bool waited = wall_us > US_PER_SECOND && row_number(summary, "cpu_us") < wall_us / 2;
    print_part(stdout, STYLE_PLAIN, "  %9s  of CPU time in all", time_of(summary, "cpu_us").text);
    print_line(stdout, STYLE_YELLOW, "%s",
               waited ? ": the steps mostly waited, and the times below include that" : "");
}

static void print_summary(const json_t *summary)
{
    int64_t compiles = row_integer(summary, "compiles");
    int64_t links = row_integer(summary, "links");
    page_heading("Native build");
    print_work(summary, "compile", compiles, "compile_us");
    print_work(summary, "link", links, "link_us");
    print_work(summary, "other step", row_integer(summary, "steps") - compiles - links, "other_us");
    print_cpu(summary);
    if (row_integer(summary, "ninja_builds") > 1)
        print_line(stdout, STYLE_PLAIN, "  These are %s builds; parallelism is of the largest.",
                   count_of(summary, "ninja_builds").text);

    double front_us = row_number(summary, "frontend_us");
    double both_us = front_us + row_number(summary, "backend_us");
    if (both_us > 0)
        print_line(stdout, STYLE_PLAIN,
                   "  Front end %s (%.0f%%), back end %s, in %s profiled compile%s",
                   time_of(summary, "frontend_us").text, 100 * front_us / both_us,
                   time_of(summary, "backend_us").text, count_of(summary, "profiled").text,
                   plural(row_integer(summary, "profiled")));
    if (row_integer(summary, "profile_faults"))
        print_line(stdout, STYLE_YELLOW,
                   "  Unreadable time traces: %s; see profile_fault in build_steps",
                   count_of(summary, "profile_faults").text);
}

static void print_failures(const json_t *rows, const json_t *summary, const struct page *page)
{
    size_t shown = page_section(page, "Failures", rows, NATIVE_SHOWN_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        const char *type = row_text(row, "fail_type");
        if (row_is_null(row, "fail_type"))
            type = row_integer(row, "running") ? "still running" : "cut off with its launcher";
        print_part(stdout, STYLE_RED, "  %s", type);
        print_part(stdout, STYLE_PLAIN, ": %s of %s", row_text(row, "action"),
                   row_text(row, row_is_null(row, "file") ? "name" : "file"));
        if (strcmp(type, "killed") == 0)
            print_part(stdout, STYLE_PLAIN, ", at %s",
                       text_size(row_integer(row, "peak_memory_bytes")).text);
        putchar('\n');
        if (row_is_null(row, "fail_reason"))
            continue;
        print_part(stdout, STYLE_PLAIN, "    ");
        if (strcmp(type, "error") == 0 && !row_is_null(row, "error_line"))
            print_part(stdout, STYLE_CYAN, "%s:%lld: ", row_text(row, "error_file"),
                       (long long)row_integer(row, "error_line"));
        page_clipped(page, STYLE_PLAIN, TIME_COLUMNS, row_text(row, "fail_reason"));
    }
    int64_t more =
        row_integer(summary, "failed") + row_integer(summary, "unfinished") - (int64_t)shown;
    if (shown >= NATIVE_SHOWN_ROWS && more > 0)
        print_line(stdout, STYLE_DIM, "  and %s more", text_count(more).text);
}

static void print_units(const json_t *rows, bool profiled, const struct page *page)
{
    size_t shown =
        page_section(page, profiled ? "Slowest steps (all, front end, back end)" : "Slowest steps",
                     rows, NATIVE_SHOWN_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        bool split = !row_is_null(row, "frontend_us");
        print_part(stdout, STYLE_PLAIN, "  %9s  ", time_of(row, "duration_us").text);
        if (profiled)
            print_part(stdout, STYLE_DIM, "%9s  %9s  ",
                       split ? time_of(row, "frontend_us").text : "",
                       split ? time_of(row, "backend_us").text : "");
        print_part(stdout, STYLE_DIM, "%-7s  ", row_text(row, "action"));
        page_path(page, STYLE_PLAIN, TIME_COLUMNS + 9 + (profiled ? 22 : 0), row_text(row, "file"));
    }
}

static void print_time_and_count(const json_t *row)
{
    print_part(stdout, STYLE_PLAIN, "  %9s  ", time_of(row, "duration_us").text);
    print_part(stdout, STYLE_DIM, "%5sx  ", count_of(row, "count").text);
}

static void print_chain(const json_t *row)
{
    const json_t *chain = json_object_get(row, "chain");
    print_part(stdout, STYLE_DIM, "%*s%sx %s", COUNTED_COLUMNS + 2, "", count_of(row, "count").text,
               json_array_size(chain) ? "through" : "directly");
    for (size_t i = 0; i < json_array_size(chain); i++) {
        const char *file = json_string_value(json_array_get(chain, i));
        print_part(stdout, STYLE_DIM, "%s %s", i ? " >" : "", path_base(file ? file : ""));
    }
    putchar('\n');
}

static void print_headers(const json_t *rows, const struct page *page)
{
    size_t shown = page_section(page, "Costliest headers", rows, NATIVE_SHOWN_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *chains = json_object_get(row, "chains");
        print_time_and_count(row);
        page_path(page, STYLE_PLAIN, COUNTED_COLUMNS, row_text(row, "file"));
        /* Each of these is included directly somewhere, so one chain would say only that. */
        for (size_t j = 0;
             json_array_size(chains) > 1 && j < page_limit(page, chains, SHOWN_CHAINS); j++)
            print_chain(json_array_get(chains, j));
    }
}

static void print_own_headers(const json_t *rows, const struct page *page)
{
    size_t shown =
        page_section(page, "Costliest headers, less what they include", rows, SHOWN_MINOR_ROWS);
    for (size_t i = 0; i < shown; i++) {
        print_time_and_count(json_array_get(rows, i));
        page_path(page, STYLE_PLAIN, COUNTED_COLUMNS, row_text(json_array_get(rows, i), "file"));
    }
}

static void print_names(const json_t *rows, const char *title, const struct page *page)
{
    size_t shown = page_section(page, title, rows, SHOWN_MINOR_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        int used = COUNTED_COLUMNS;
        if (json_object_get(row, "file")) {
            const char *file = path_base(row_text(row, "file"));
            print_part(stdout, STYLE_PLAIN, "  %9s  ", time_of(row, "duration_us").text);
            print_part(stdout, STYLE_DIM, "%s: ", file);
            used = TIME_COLUMNS + (int)strlen(file) + 2;
        } else {
            print_time_and_count(row);
        }
        page_clipped(page, STYLE_PLAIN, used, row_text(row, "name"));
    }
}

static void print_memory(const json_t *rows, const struct page *page)
{
    size_t shown = page_section(page, "Peak memory", rows, SHOWN_MEMORY_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        print_part(stdout, STYLE_PLAIN, "  %9s  ",
                   text_size(row_integer(row, "peak_memory_bytes")).text);
        page_path(page, STYLE_PLAIN, TIME_COLUMNS, row_text(row, "file"));
    }
}

static void print_warnings(const json_t *rows, const json_t *summary, const struct page *page)
{
    if (!json_array_size(rows))
        return;
    char *title = memory_format("Warnings (%s)", count_of(summary, "warnings").text);
    page_heading(title);
    free(title);
    for (size_t i = 0; i < page_limit(page, rows, SHOWN_MINOR_ROWS); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *file = path_base(row_text(row, "file"));
        print_part(stdout, STYLE_DIM, "  %8sx  ", count_of(row, "count").text);
        if (!row_is_null(row, "line"))
            print_part(stdout, STYLE_CYAN, "%s:%lld: ", file, (long long)row_integer(row, "line"));
        page_clipped(page, STYLE_PLAIN, COUNTED_COLUMNS + (int)strlen(file),
                     row_text(row, "message"));
    }
}

static void print_advice(const json_t *report, const struct page *page)
{
    const json_t *summary = json_object_get(report, "summary");
    if (row_integer(summary, "compiles") && !row_integer(summary, "traced") &&
        (!row_integer(summary, "profiled") || json_array_size(json_object_get(report, "passes")))) {
        putchar('\n');
        page_paragraph(
            "", row_integer(summary, "profiled")
                    ? "gcc does not time headers, templates or functions. For those, build with "
                      "clang, as with CXX=clang++ in a new build directory."
                    : "For phases, build through compilog-cc under `compilog run --time-trace`. "
                      "With clang, that gives headers, templates and functions too.");
    }
    if (row_integer(summary, "cache_misses")) {
        putchar('\n');
        page_command(page, "For ccache's misses: ", "why-miss %lld",
                     (long long)row_integer(summary, "run_id"));
    }
}

void native_report_print(const json_t *report, const struct page *page)
{
    const json_t *summary = json_object_get(report, "summary");
    bool profiled = row_integer(summary, "profiled") > 0;
    print_summary(summary);
    print_failures(json_object_get(report, "failures"), summary, page);
    print_units(json_object_get(report, "units"), profiled, page);
    print_headers(json_object_get(report, "headers"), page);
    print_own_headers(json_object_get(report, "own_headers"), page);
    print_names(json_object_get(report, "templates"), "Costliest templates", page);
    print_names(json_object_get(report, "template_sets"), "Costliest template sets", page);
    print_names(json_object_get(report, "functions"), "Costliest functions", page);
    print_names(json_object_get(report, "function_sets"), "Costliest function sets", page);
    print_names(json_object_get(report, "passes"), "Costliest gcc timers, which overlap", page);
    print_memory(json_object_get(report, "memory"), page);
    native_schedule_print(json_object_get(report, "schedule"), page);
    print_warnings(json_object_get(report, "warnings"), summary, page);
    print_advice(report, page);
}
