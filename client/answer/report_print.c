/* report_print.c: a run's report as text. A small job's fits one screen. */
#include "client/answer/ask.h"
#include "client/answer/native.h"
#include "client/answer/page.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_FINDINGS = 10,
    SHOWN_OF_EACH_KIND = 3,
    SHOWN_PHASES = 5,
    SHOWN_FUNCTIONS = 3,
    BAR_COLUMNS = 20,
    TIME_COLUMNS = 9,
};

#define UNDER_TIME "           "

static void print_split(json_t *summary)
{
    static const char *const phases[][2] = {
        {"forward_us", "forward"}, {"backward_us", "backward"}, {"runtime_us", "at run time"}};
    if (!row_integer(summary, "backward_us") && !row_integer(summary, "runtime_us"))
        return;
    const char *before = " (";
    for (size_t i = 0; i < sizeof phases / sizeof *phases; i++) {
        int64_t us = row_integer(summary, phases[i][0]);
        if (us)
            printf("%s%s %s", before, text_duration(us).text, phases[i][1]);
        before = us ? ", " : before;
    }
    putchar(')');
}

static void print_summary(json_t *report)
{
    json_t *run = json_object_get(report, "run");
    json_t *summary = json_object_get(report, "summary");
    print_part(stdout, STYLE_BOLD, "Report on ");
    page_run(STYLE_BOLD, run);
    printf(", started %s", text_time(row_integer(run, "started_us")).text);
    if (row_is_null(run, "ended_us"))
        fputs(", still running", stdout);
    else if (row_integer(run, "exit_code"))
        print_part(stdout, STYLE_RED, ", exit %lld", (long long)row_integer(run, "exit_code"));
    putchar('\n');

    int64_t compiles = row_integer(summary, "compiles") - row_integer(summary, "unfinished");
    printf("%s compile%s", text_count(compiles).text, plural(compiles));
    if (row_integer(summary, "timed_compiles")) {
        fputs(" took ", stdout);
        print_part(stdout, STYLE_BOLD, "%s",
                   text_duration(row_integer(summary, "compile_us")).text);
        print_split(summary);
    }
    if (row_integer(summary, "unfinished"))
        printf(", not counting %s unfinished", text_count(row_integer(summary, "unfinished")).text);
    if (row_integer(summary, "ranks") > 1)
        printf(", summed over %s ranks", text_count(row_integer(summary, "ranks")).text);
    else if (row_integer(summary, "processes") > 1)
        printf(", summed over %s processes", text_count(row_integer(summary, "processes")).text);
    putchar('\n');
}

static void print_time(int64_t us)
{
    printf("%*s  ", TIME_COLUMNS, us ? text_duration(us).text : "");
}

static void print_finding(json_t *finding, const struct page *page)
{
    static const enum style styles[] = {STYLE_RED, STYLE_YELLOW, STYLE_PLAIN};
    print_time(row_integer(finding, "cost_us"));
    print_part(stdout, styles[row_integer(finding, "urgency")], "%s", row_text(finding, "title"));
    page_place("  ", finding);
    putchar('\n');
    for (const char *rest = row_text(finding, "detail"); *rest; rest += strspn(rest, "\n")) {
        char *line = memory_format("%.*s", (int)strcspn(rest, "\n"), rest);
        fputs(UNDER_TIME, stdout);
        page_clipped(page, STYLE_PLAIN, (int)strlen(UNDER_TIME), line);
        rest += strlen(line);
        free(line);
    }
    if (!row_is_null(finding, "command"))
        page_command(page, UNDER_TIME, "%s", row_text(finding, "command"));
}

/* Whether few of its kind come before a finding. One cause can fill the page with one kind. */
static bool leads_its_kind(json_t *findings, size_t index)
{
    const char *kind = row_text(json_array_get(findings, index), "kind");
    size_t before = 0;
    for (size_t i = 0; i < index && before < SHOWN_OF_EACH_KIND; i++)
        before += row_is(json_array_get(findings, i), "kind", kind);
    return before < SHOWN_OF_EACH_KIND;
}

static void print_findings(json_t *report, const struct page *page)
{
    json_t *findings = json_object_get(report, "findings");
    size_t shown = page_limit(page, findings, SHOWN_FINDINGS);
    if (shown)
        page_heading("Findings");
    else if (row_integer(json_object_get(report, "summary"), "torch_compiles"))
        puts("No failure, graph break, recompile, cache miss or bypass was logged.");

    size_t spare = shown;
    for (size_t i = 0; i < json_array_size(findings) && spare; i++)
        spare -= leads_its_kind(findings, i);
    for (size_t i = 0, printed = 0; printed < shown; i++) {
        bool leads = leads_its_kind(findings, i);
        if (!leads && !spare)
            continue;
        spare -= !leads;
        printed++;
        print_finding(json_array_get(findings, i), page);
    }
    page_rest(UNDER_TIME, findings, shown);
}

/* Words for the phases that most often lead, where PyTorch's name does not say what they are. */
static const char *phase_meaning(const char *name)
{
    static const char *const meanings[][2] = {
        {"compile_file", "the C++ compiler"},
        {"async_compile.wait", "waiting for kernels to compile"},
        {"PyCodeCache.load_by_key_path", "loading generated code"},
        {"inductor_codecache_torch_key", "hashing PyTorch's sources, once a process"},
        {"CachingAutotuner.benchmark_all_configs", "autotuning"},
        {"GraphLowering.run", "Inductor's lowering"},
        {"create_aot_dispatcher_function", "AOTAutograd"},
        {"bytecode_tracing", "Dynamo"},
        {"entire_frame_compile", "Dynamo"},
    };
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
        if (strcmp(name, meanings[i][0]) == 0)
            return meanings[i][1];
    return NULL;
}

static void print_phases(json_t *phases, const struct page *page)
{
    size_t shown = page_section(page, "Phases by self time", phases, SHOWN_PHASES);
    for (size_t i = 0; i < shown; i++) {
        json_t *phase = json_array_get(phases, i);
        double share = row_number(phase, "share");
        share = share < 0 ? 0 : share > 1 ? 1 : share;
        print_time(row_integer(phase, "self_us"));
        for (int column = 0; column < BAR_COLUMNS; column++)
            fputs(column + 0.5 < share * BAR_COLUMNS ? "█" : "·", stdout);
        print_part(stdout, STYLE_PLAIN, " %3.0f%%  %s", share * 100, row_text(phase, "name"));
        const char *meaning = phase_meaning(row_text(phase, "name"));
        if (meaning)
            print_part(stdout, STYLE_DIM, " (%s)", meaning);
        putchar('\n');
    }
}

static void print_functions(json_t *functions, const struct page *page)
{
    size_t shown = page_section(page, "Slowest functions", functions, SHOWN_FUNCTIONS);
    for (size_t i = 0; i < shown; i++) {
        json_t *function = json_array_get(functions, i);
        print_time(row_integer(function, "duration_us"));
        print_part(stdout, STYLE_PLAIN, "%s", function_name(function));
        if (row_integer(function, "compiles") > 1)
            printf(", %s compiles", text_count(row_integer(function, "compiles")).text);
        page_place("  ", function);
        putchar('\n');
    }
}

static void print_caches(json_t *caches)
{
    if (json_array_size(caches))
        page_heading("Caches");
    size_t index;
    json_t *cache;
    json_array_foreach (caches, index, cache) {
        print_part(stdout, STYLE_PLAIN, "%*.0f%%  %-12s  %s hit, %s miss, %s bypass",
                   TIME_COLUMNS - 1, row_number(cache, "hit_rate") * 100, row_text(cache, "cache"),
                   text_count(row_integer(cache, "hits")).text,
                   text_count(row_integer(cache, "misses")).text,
                   text_count(row_integer(cache, "bypasses")).text);
        if (row_integer(cache, "remote_hits"))
            printf("; %s remote", text_count(row_integer(cache, "remote_hits")).text);
        int64_t added_us = row_integer(cache, "added_saved_us");
        if (added_us)
            printf("; saved %s", text_duration(added_us).text);
        else if (row_integer(cache, "saved_us"))
            fputs("; its saving is part of the one above", stdout);
        putchar('\n');
    }
}

void report_print(json_t *report, const struct page *page)
{
    print_summary(report);
    print_findings(report, page);
    print_phases(json_object_get(report, "phases"), page);
    print_functions(json_object_get(report, "functions"), page);
    print_caches(json_object_get(report, "caches"));
    if (!row_is_null(report, "native"))
        native_report_print(row_value(report, "native"), page);
    page_notes("Missing", json_object_get(report, "missing"));
}
