/* story.c: one compile's story: why it began, what it met, where its time went and what it left. */
#include "client/answer/ask.h"
#include "client/answer/page.h"

#include <string.h>

enum {
    SHOWN_CALLERS = 4,
    SHOWN_ERRORS = 10,
    SHOWN_SPANS = 30,
    MAX_SPAN_INDENT = 20,
};

json_t *story_build(struct query_session *session, int64_t compile_row_id)
{
    static const char *const queries[] = {
        "show/callers", "show/recompiles", "show/graph_breaks", "show/cache_lookups",
        "show/errors",  "show/spans",      "show/artifacts"};
    struct asker asker = {session, false};
    json_t *compile =
        ask_row(&asker, "show/compile", json_pack("{s:I}", "id", (json_int_t)compile_row_id));
    if (!compile)
        return ask_finish(&asker, json_null());

    json_t *story = json_pack("{s:o}", "compile", compile);
    json_t *params =
        json_pack("{s:O, s:O, s:O}", "id", row_value(compile, "id"), "run",
                  row_value(compile, "run_id"), "process", row_value(compile, "process_id"));
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        json_object_set_new(story, strchr(queries[i], '/') + 1,
                            ask_rows(&asker, queries[i], json_incref(params)));
    json_decref(params);
    return ask_finish(&asker, story);
}

static void print_head(json_t *compile)
{
    print_part(stdout, STYLE_BOLD, "Compile %s%sof %s", row_text(compile, "compile_id"),
               row_is_null(compile, "compile_id") ? "" : " ", function_name(compile));
    page_place("  ", compile);
    putchar('\n');
    const char *status = row_text(compile, "status");
    print_part(stdout, STYLE_PLAIN, "%s, ", row_text(compile, "phase"));
    print_part(stdout, strcmp(status, "ok") == 0 ? STYLE_GREEN : STYLE_RED, "%s", status);
    if (!row_is_null(compile, "duration_us"))
        printf(", %s", text_duration(row_integer(compile, "duration_us")).text);
    if (row_integer(compile, "eager"))
        fputs(", then ran uncompiled", stdout);
    if (!row_is_null(compile, "op_count"))
        printf("; %lld op%s, %lld guards", (long long)row_integer(compile, "op_count"),
               plural(row_integer(compile, "op_count")),
               (long long)row_integer(compile, "guard_count"));
    print_part(stdout, STYLE_PLAIN, "; run %lld (%s)", (long long)row_integer(compile, "run_id"),
               row_text(compile, "run_name"));
    if (!row_is_null(compile, "rank"))
        printf(", rank %lld", (long long)row_integer(compile, "rank"));
    printf(", %s\n", text_time(row_integer(compile, "start_us")).text);
    if (!row_is_null(compile, "command"))
        print_block(stdout, "  ", row_text(compile, "command"));
}

static void print_caller(json_t *row, const struct page *page)
{
    page_place("  ", row);
    print_part(stdout, STYLE_PLAIN, " in %s%s", row_text(row, "function"),
               *row_text(row, "source") ? "  " : "");
    page_clipped(page, STYLE_DIM, (int)strlen(row_text(row, "file")) + 24, row_text(row, "source"));
}

static void print_recompile(json_t *row, const struct page *page)
{
    print_line(stdout, STYLE_YELLOW, "  %s", row_text(row, "reason"));
    if (!row_is_null(row, "guard_source"))
        print_line(stdout, STYLE_PLAIN, "  from %s", row_text(row, "guard_source"));
    page_paragraph("  ", row_text(row, "advice"));
    page_command(page, "  each entry's guard: ", "show --event %lld",
                 (long long)row_integer(row, "event_id"));
}

static void print_break(json_t *row, const struct page *page)
{
    print_part(stdout, STYLE_YELLOW, "  %s", row_text(row, "reason"));
    page_place("  ", row);
    putchar('\n');
    if (!row_is_null(row, "context"))
        page_clipped(page, STYLE_PLAIN, printf("    "), row_text(row, "context"));
    json_t *advice = row_value(row, "advice");
    for (size_t i = 0; i < json_array_size(advice); i++)
        page_paragraph("    ", json_string_value(json_array_get(advice, i)));

    json_t *stack = row_value(row, "stack");
    size_t depth = json_array_size(stack) > 1 ? json_array_size(stack) : 0;
    if (depth)
        puts("    Reached through:");
    for (size_t i = 0; i < depth; i++)
        print_line(stdout, STYLE_PLAIN, "      %s", json_string_value(json_array_get(stack, i)));

    json_t *traced = row_value(row, "traced");
    if (json_array_size(traced))
        puts("    Dynamo had just traced:");
    for (size_t i = 0; i < json_array_size(traced); i++) {
        page_place("      ", json_array_get(traced, i));
        page_clipped(page, STYLE_PLAIN, printf("  "),
                     row_text(json_array_get(traced, i), "source"));
    }
}

static void print_lookup(json_t *row, const struct page *page)
{
    const char *state = row_text(row, "state");
    print_part(stdout, STYLE_PLAIN, "  %-12s %-8s ", row_text(row, "cache"),
               row_text(row, "direction"));
    print_part(stdout, strcmp(state, "hit") == 0 ? STYLE_GREEN : STYLE_YELLOW, "%-6s ", state);
    if (row_integer(row, "saved_us"))
        printf("saved %s  ", text_duration(row_integer(row, "saved_us")).text);
    page_clipped(page, STYLE_PLAIN, 32, row_text(row, row_is_null(row, "key") ? "reason" : "key"));
}

static void print_error(json_t *row, const struct page *page)
{
    print_part(stdout, STYLE_RED, "  %s", row_text(row, "type"));
    page_place("  ", row);
    putchar('\n');
    print_block(stdout, "    ", row_text(row, "message"));
    static const char *const texts[][2] = {{"forward_metadata", "Forward metadata"},
                                           {"traceback", "Traceback"}};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (row_is_null(row, texts[i][0]))
            continue;
        print_line(stdout, STYLE_DIM, "    %s%s", texts[i][1], page->all ? ":" : ": see --all");
        if (page->all)
            print_block(stdout, "      ", row_text(row, texts[i][0]));
    }
}

static void print_span(json_t *row, const struct page *page)
{
    if (row_is_null(row, "duration_us"))
        printf("%9s %9s", "open", "");
    else
        printf("%9s %9s", text_duration(row_integer(row, "duration_us")).text,
               text_duration(row_integer(row, "self_us")).text);
    int64_t depth = row_integer(row, "depth");
    print_part(stdout, STYLE_PLAIN, "  %*s%s%s",
               (int)(depth < MAX_SPAN_INDENT ? depth : MAX_SPAN_INDENT), "", row_text(row, "name"),
               row_is_null(row, "detail") ? "" : "  ");
    page_clipped(page, STYLE_DIM, 50, row_text(row, "detail"));
}

static void print_artifact(json_t *row, const struct page *page)
{
    (void)page;
    print_line(stdout, row_is_null(row, "stage") ? STYLE_PLAIN : STYLE_BOLD, "%9lld  %s",
               (long long)row_integer(row, "event_id"), row_text(row, "name"));
}

void story_print(json_t *story, const struct page *page)
{
    static const struct {
        const char *key;
        const char *title;
        size_t shown;
        void (*print)(json_t *row, const struct page *page);
    } parts[] = {
        {"callers", "Called from", SHOWN_CALLERS, print_caller},
        {"recompiles", "Recompiled, because this guard failed", SHOWN_ERRORS, print_recompile},
        {"graph_breaks", "Graph breaks", SHOWN_ERRORS, print_break},
        {"errors", "Errors", SHOWN_ERRORS, print_error},
        {"cache_lookups", "Cache lookups", SHOWN_SPANS, print_lookup},
        {"spans", "Phases of 2% or more: time and self time", SHOWN_SPANS, print_span},
        {"artifacts", "Artifacts, by the id that `show` takes", SHOWN_SPANS, print_artifact},
    };
    print_head(row_value(story, "compile"));
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        json_t *rows = row_value(story, parts[i].key);
        size_t shown = page_section(page, parts[i].title, rows, parts[i].shown);
        for (size_t k = 0; k < shown; k++)
            parts[i].print(json_array_get(rows, k), page);
        page_rest("  ", rows, shown);
    }
}
