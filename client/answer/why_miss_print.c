/* why_miss_print.c: the causes of a run's cache misses as text, the costliest first. */
#include "client/answer/ask.h"
#include "client/answer/native.h"
#include "client/answer/page.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_CAUSES = 8,
    SHOWN_CHANGES = 8,
    SHOWN_FUNCTIONS = 3,
    SHOWN_DIFF_LINES = 14,
};

#define INDENT "   "

#define CAPTURE_COMPONENTS                                                                         \
    "Record both runs with `compilog run`, or add "                                                \
    "TORCH_LOGS=+torch._functorch._aot_autograd.autograd_cache to TORCH_TRACE."

static const struct wording {
    const char *cause;
    const char *title;
    const char *advice;
} wordings[] = {
    {"changed", "The key changed", NULL},
    {"bypass", "Bypass: PyTorch did not try the cache", NULL},
    {"first_compile", "First compile: no earlier lookup of the function is on record",
     "If a run under another file name should have filled the cache, give it with --against."},
    {"same_key", "The same key missed again: the cache was empty or the entry was evicted",
     "Check that TORCHINDUCTOR_CACHE_DIR is the same and outlives the job. Old versions of "
     "PyTorch, such as 2.5, log a guard miss in the same way."},
    {"guard_miss", "Guard miss: the key was found, but no entry's shape guards held",
     "The sizes are outside the range that the cached graphs were compiled for. The new entry is "
     "stored beside them."},
    {"was_bypassed", "Nothing was stored: the earlier compile bypassed the cache", NULL},
    {"unknown", "The log does not show why",
     "It lacks the function or the components that differ. " CAPTURE_COMPONENTS},
};

static const struct wording *wording_of(json_t *cause)
{
    size_t last = sizeof wordings / sizeof *wordings - 1;
    size_t i = 0;
    while (i < last && strcmp(wordings[i].cause, row_text(cause, "cause")) != 0)
        i++;
    return &wordings[i];
}

static void print_changes(json_t *changes, const struct page *page)
{
    size_t shown = page_limit(page, changes, SHOWN_CHANGES);
    size_t hidden = 0;
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change) {
        /* However many inputs changed, the graph is worth its lines. */
        if (index >= shown && row_is_null(change, "diff")) {
            hidden++;
            continue;
        }
        const char *label = row_text(change, "label");
        print_part(stdout, STYLE_YELLOW, INDENT "%s: ", label);
        page_clipped(page, STYLE_BOLD, (int)(strlen(INDENT ": ") + strlen(label)),
                     row_text(change, "summary"));
        page_diff(page, INDENT "  ", row_text(change, "diff"), SHOWN_DIFF_LINES);
    }
    page_rest(INDENT, changes, json_array_size(changes) - hidden);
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
        char *key = memory_format("%s %s %lld", row_text(lookup, "name"), row_text(lookup, "file"),
                                  (long long)row_integer(lookup, "line"));
        if (!json_object_get(known, key)) {
            json_t *function = row_pick(lookup, "name", "file", "line", NULL);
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

static void print_functions(json_t *lookups, const struct page *page)
{
    json_t *functions = by_function(lookups);
    size_t shown = page_limit(page, functions, SHOWN_FUNCTIONS);
    for (size_t i = 0; i < shown; i++) {
        json_t *function = json_array_get(functions, i);
        print_part(stdout, STYLE_PLAIN, INDENT "in %s", function_name(function));
        page_place("  ", function);
        const char *before = "  (";
        const char *what;
        json_t *count;
        json_object_foreach (json_object_get(function, "counts"), what, count) {
            print_part(stdout, STYLE_DIM, "%s%s", before, what);
            if (json_integer_value(count) > 1)
                print_part(stdout, STYLE_DIM, " x%lld", (long long)json_integer_value(count));
            before = ", ";
        }
        print_line(stdout, STYLE_DIM, ")");
    }
    page_rest(INDENT, functions, shown);
    json_decref(functions);
}

static void print_earlier(json_t *cause)
{
    json_t *earlier = json_object_get(cause, "compared_with");
    if (json_is_null(earlier))
        return;
    print_part(stdout, STYLE_DIM, INDENT "compared with a %s in run %lld (%s)",
               row_is_null(earlier, "state") ? "lookup" : row_text(earlier, "state"),
               (long long)row_integer(earlier, "run_id"), row_text(earlier, "run_name"));
    if (!row_is_null(earlier, "compile_id"))
        print_part(stdout, STYLE_DIM, ", compile %s", row_text(earlier, "compile_id"));
    if (!row_is_null(earlier, "other_host"))
        print_part(stdout, STYLE_DIM, ", on another host, %s", row_text(earlier, "other_host"));
    print_line(stdout, STYLE_DIM, ", %s", text_time(row_integer(earlier, "time_us")).text);
    if (json_is_true(json_object_get(cause, "from_fx_components")))
        print_line(stdout, STYLE_DIM,
                   INDENT "by the FX graph's components, since the log lacks AOTAutograd's");
}

static void print_cause(json_t *answer, size_t index, const struct page *page)
{
    json_t *cause = json_array_get(json_object_get(answer, "causes"), index);
    json_t *lookups = json_object_get(cause, "lookups");
    const struct wording *wording = wording_of(cause);
    json_t *against = json_object_get(answer, "against");
    bool is_absent = strcmp(wording->cause, "first_compile") == 0 && !json_is_null(against);
    bool is_explained = row_is(cause, "cause", "same_key") && !row_is_null(cause, "reason");
    const char *title = is_absent      ? "First compile: the other run has no such lookup"
                        : is_explained ? "The same key missed again"
                                       : wording->title;

    putchar('\n');
    print_part(stdout, STYLE_BOLD, "%zu. %s", index + 1, title);
    printf(" (%zu lookup%s", json_array_size(lookups), plural((int64_t)json_array_size(lookups)));
    if (row_integer(cause, "cost_us"))
        printf(", %s", text_duration(row_integer(cause, "cost_us")).text);
    puts(")");
    if (!row_is_null(cause, "reason"))
        print_block(stdout, INDENT, row_text(cause, "reason"));
    print_changes(json_object_get(cause, "changes"), page);
    print_functions(lookups, page);
    print_earlier(cause);
    json_t *closest = row_value(cause, "closest");
    if (!json_is_null(closest)) {
        print_part(stdout, STYLE_PLAIN, INDENT "an older key, in run %lld (%s), differs less",
                   (long long)row_integer(closest, "run_id"), row_text(closest, "run_name"));
        page_command(page, ": ", "why-miss %lld --against %lld",
                     (long long)row_integer(row_value(answer, "run"), "id"),
                     (long long)row_integer(closest, "run_id"));
    }
    if (wording->advice && !is_explained && !is_absent)
        page_paragraph(INDENT, wording->advice);
}

void why_miss_print(json_t *answer, const struct page *page)
{
    json_t *caches = json_object_get(answer, "caches");
    print_part(stdout, STYLE_BOLD, "Cache lookups of ");
    page_run(STYLE_BOLD, json_object_get(answer, "run"));
    if (!row_is_null(answer, "against")) {
        fputs(" against ", stdout);
        page_run(STYLE_PLAIN, json_object_get(answer, "against"));
    }
    int64_t hits = rows_sum(caches, "hits");
    int64_t misses = rows_sum(caches, "misses");
    int64_t bypasses = rows_sum(caches, "bypasses");
    printf(": %s hit, %s missed", text_count(hits).text, text_count(misses).text);
    if (bypasses)
        printf(", %s bypassed", text_count(bypasses).text);
    putchar('\n');

    if (json_array_size(caches) == 0)
        page_paragraph("", "This run logged no cache lookup. Only the inductor backend uses "
                           "PyTorch's caches, and only while they are enabled. A native build "
                           "logs lookups when ccache runs under compilog-cc.");
    else if (!misses && !bypasses)
        puts("Every lookup hit.");

    json_t *causes = json_object_get(answer, "causes");
    size_t shown = page_limit(page, causes, SHOWN_CAUSES);
    for (size_t i = 0; i < shown; i++)
        print_cause(answer, i, page);
    page_rest("", causes, shown);
    if (!row_is_null(answer, "native"))
        native_why_miss_print(row_value(answer, "native"), page);
}
