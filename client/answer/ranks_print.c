/* ranks_print.c: the groups of a run's ranks, where they part and who lags, as text. */
#include "client/answer/ask.h"
#include "client/answer/page.h"

#include <string.h>

enum {
    SHOWN_GROUPS = 6,
    SHOWN_STRAGGLERS = 6,
};

/* "rank 3", or "ranks 0-2, 5". */
static void print_ranks(enum style style, json_t *ranks)
{
    size_t count = json_array_size(ranks);
    print_part(stdout, style, "rank%s ", plural((int64_t)count));
    for (size_t i = 0; i < count; i++) {
        size_t start = i;
        while (i + 1 < count && json_integer_value(json_array_get(ranks, i + 1)) - 1 ==
                                    json_integer_value(json_array_get(ranks, i)))
            i++;
        print_part(stdout, style, "%s%lld", start ? ", " : "",
                   (long long)json_integer_value(json_array_get(ranks, start)));
        if (i > start)
            print_part(stdout, style, "%s%lld", i > start + 1 ? "-" : ", ",
                       (long long)json_integer_value(json_array_get(ranks, i)));
    }
}

static void print_side(json_t *ranks, json_t *side, const struct page *page)
{
    fputs("  ", stdout);
    print_ranks(STYLE_PLAIN, ranks);
    fputs(": ", stdout);
    page_clipped(page, STYLE_YELLOW, 20,
                 json_is_null(side) ? "nothing more" : row_text(side, "text"));
    if (!row_is_null(side, "reason"))
        page_clipped(page, STYLE_PLAIN, printf("    a recompile, on the guard: "),
                     row_text(side, "reason"));
}

static void print_parting(json_t *parting, const struct page *page)
{
    json_t *ours = json_object_get(parting, "did");
    json_t *theirs = json_object_get(parting, "others_did");
    json_t *place = json_is_null(ours) ? theirs : ours;
    print_part(stdout, STYLE_BOLD, "First difference of ");
    print_ranks(STYLE_BOLD, json_object_get(parting, "ranks"));
    print_line(stdout, STYLE_BOLD, ": %s", row_text(parting, "aspect"));
    if (!row_is_null(place, "compile_row_id")) {
        print_part(stdout, STYLE_PLAIN, "  at compile %s of %s", row_text(place, "compile_id"),
                   function_name(place));
        page_place("  ", place);
        putchar('\n');
    }
    print_side(json_object_get(parting, "ranks"), ours, page);
    print_side(json_object_get(parting, "other_ranks"), theirs, page);
    const char *subject = row_is_null(place, "compile_row_id") ? "event_id" : "compile_row_id";
    page_command(page, "  ", "show %lld", (long long)row_integer(place, subject));
}

static void print_stragglers(json_t *answer, const struct page *page)
{
    json_t *stragglers = json_object_get(answer, "stragglers");
    size_t shown = page_section(page, "Stragglers", stragglers, SHOWN_STRAGGLERS);
    for (size_t i = 0; i < shown; i++) {
        json_t *rank = json_array_get(stragglers, i);
        printf("  rank %lld ", (long long)row_integer(rank, "rank"));
        if (row_is_null(rank, "unfinished_compile_row_id")) {
            printf("compiled for %s; the median is %s\n",
                   text_duration(row_integer(rank, "compile_us")).text,
                   text_duration(row_integer(answer, "median_compile_us")).text);
            continue;
        }
        print_line(stdout, STYLE_RED, "%s compiling, in %s",
                   row_integer(rank, "running") ? "is still" : "stopped while",
                   row_text(rank, "unfinished_in"));
        page_command(page, "    ", "show %lld",
                     (long long)row_integer(rank, "unfinished_compile_row_id"));
    }
    page_rest("  ", stragglers, shown);
}

void ranks_print(json_t *answer, const struct page *page)
{
    json_t *groups = json_object_get(answer, "groups");
    json_t *ranks = json_object_get(answer, "ranks");
    size_t count = json_array_size(ranks);
    print_part(stdout, STYLE_BOLD, "Ranks of ");
    page_run(STYLE_BOLD, json_object_get(answer, "run"));
    if (json_array_size(groups) > 1)
        printf(": %zu ranks in %zu groups\n", count, json_array_size(groups));
    else if (count > 1)
        printf(": all %zu behaved alike\n", count);
    else
        puts(count ? ": only one" : ": none");
    if (rows_sum(ranks, "running"))
        puts("The job is still running, so a rank that has done less may only be behind.");

    size_t shown = json_array_size(groups) > 1 ? page_limit(page, groups, SHOWN_GROUPS) : 0;
    for (size_t i = 0; i < shown; i++) {
        fputs("  ", stdout);
        print_ranks(STYLE_PLAIN, json_array_get(groups, i));
        putchar('\n');
    }
    if (shown)
        page_rest("  ", groups, shown);

    json_t *partings = json_object_get(answer, "partings");
    shown = page_limit(page, partings, SHOWN_GROUPS);
    for (size_t i = 0; i < shown; i++) {
        putchar('\n');
        print_parting(json_array_get(partings, i), page);
    }
    page_rest("", partings, shown);
    print_stragglers(answer, page);
    page_notes("Missing", json_object_get(answer, "missing"));
}
