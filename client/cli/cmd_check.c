/* cmd_check.c: compilog check. */
#include "client/answer/baseline.h"
#include "client/answer/scope.h"
#include "client/cli/reply.h"
#include "client/link/run_ref.h"
#include "client/term/ci.h"
#include "common/str.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Takes 0.9 or 90%. Returns 0 or EXIT_USAGE. */
static int option_share(const struct invocation *call, const char *name, double *out)
{
    const char *text = option_value(call, name);
    if (!text)
        return 0;
    char *end;
    double share = strtod(text, &end);
    bool is_percent = strcmp(end, "%") == 0;
    share /= is_percent ? 100 : 1;
    if (end == text || (*end && !is_percent) || !(share >= 0 && share <= 1))
        return command_usage_error(call, "--%s takes a share such as 0.9 or 90%%, not '%s'", name,
                                   text);
    *out = share;
    return 0;
}

/* The run that `name` means, which is never `subject`. Sets `*is_own` if `name` names that too. */
static json_t *other_run(struct invocation *call, const json_t *subject, const char *name,
                         bool *is_own, struct buf *why)
{
    json_t *run = run_find(call->session, name, why);
    bool by_name = run && row_is(subject, "name", row_text(run, "name")) &&
                   row_is(run, "name", name + (text_starts(name, "name:") ? strlen("name:") : 0));
    *is_own = by_name || json_equal(row_value(run, "id"), row_value(subject, "id"));
    if (!*is_own)
        return run;
    json_decref(run);
    struct asker asker = {.session = call->session};
    run = by_name ? ask_row(&asker, "cli/earlier_run", params_for_run(subject)) : NULL;
    if (asker.failed)
        buf_puts(why, query_error(call->session));
    return run;
}

/* A run of that name comes before a file. Leaves a cause in `why` if it fails. */
static void baseline_find(struct invocation *call, const json_t *subject, const char *name,
                          struct budget *budget, struct buf *why)
{
    bool is_own;
    json_t *run = other_run(call, subject, name, &is_own, why);
    /* It has a mark of its own, but not this run's pids and times. */
    struct scope_request part = scope_after(option_value(call, "after"));
    if (run && scope_apply(call->session, run, &part, why)) {
        budget->baseline = baseline_build(call->session, run, budget->max_new_warnings >= 0);
        if (!budget->baseline)
            buf_puts(why, query_error(call->session));
    } else if (!run && (access(name, F_OK) == 0 || (strchr(name, '/') && !is_own))) {
        buf_clear(why);
        budget->baseline = baseline_read(name, why);
    } else {
        budget->is_own_baseline = is_own;
    }
    json_decref(run);
}

static bool baseline_save(struct invocation *call, json_t *subject, struct buf *why)
{
    json_t *baseline = baseline_build(call->session, subject, true);
    if (!baseline)
        buf_puts(why, query_error(call->session));
    bool saved = baseline && baseline_write(baseline, option_value(call, "save-baseline"), why);
    json_decref(baseline);
    return saved;
}

static int judge(struct invocation *call, json_t *subject, const struct budget *budget, int format,
                 struct buf *why)
{
    static void (*const printers[])(json_t *, const struct page *) = {
        render_answer, NULL, ci_print_markdown, ci_print_github, ci_print_junit};
    json_t *answer = check_build(call->session, subject, budget);
    bool passed = json_is_true(json_object_get(answer, "passed"));
    int status = reply_print(call, answer, !printers[format], printers[format]);
    if (passed && option_given(call, "save-baseline"))
        passed = baseline_save(call, subject, why);
    return passed ? status : EXIT_FAILURE;
}

static int run(struct invocation *call)
{
    static const char *const formats[] = {"text", "json", "markdown", "github", "junit", NULL};
    int format = 0;
    struct budget budget = {.max_graph_breaks = -1,
                            .max_recompiles = -1,
                            .max_failures = -1,
                            .max_compile_us = -1,
                            .max_fallbacks = -1,
                            .max_new_warnings = -1,
                            .min_cache_hit_rate = -1,
                            .min_compiled_share = -1,
                            .counts_earlier = option_given(call, "count-earlier")};
    if (option_choice(call, "format", formats, &format) ||
        option_integer(call, "max-graph-breaks", 0, INT32_MAX, &budget.max_graph_breaks) ||
        option_integer(call, "max-recompiles", 0, INT32_MAX, &budget.max_recompiles) ||
        option_integer(call, "max-failures", 0, INT32_MAX, &budget.max_failures) ||
        option_integer(call, "max-fallbacks", 0, INT32_MAX, &budget.max_fallbacks) ||
        option_integer(call, "max-new-warnings", 0, INT32_MAX, &budget.max_new_warnings) ||
        option_share(call, "min-compiled-share", &budget.min_compiled_share) ||
        option_duration_us(call, "max-compile-seconds", &budget.max_compile_us) ||
        option_share(call, "min-cache-hit-rate", &budget.min_cache_hit_rate))
        return EXIT_USAGE;

    struct buf why = {0};
    const char *baseline = option_value(call, "baseline");
    json_t *subject = command_run(call, call->operands[0]);
    if (subject && baseline)
        baseline_find(call, subject, baseline, &budget, &why);
    int status = subject && !why.len ? reply_scope(call, subject) : EXIT_FAILURE;
    if (!status)
        status = judge(call, subject, &budget, format, &why);
    if (why.len)
        print_note_lines(buf_text(&why));
    buf_free(&why);
    json_decref(budget.baseline);
    json_decref(subject);
    return status;
}

const struct command cmd_check = {
    .name = "check",
    .operands = "[RUN]",
    .summary = "hold a run to a budget, for CI",
    .description = "Exits 1 and lists the offenders if the run is over a limit. Also exits 1 if\n"
                   "it cannot tell, as when a run recorded no compile or lost records.",
    .example = "compilog check --max-graph-breaks 0 --max-recompiles 2\n"
               "compilog check --baseline main\n"
               "compilog check --baseline compile-budget.json --format github",
    .options =
        (const struct command_option[]){
            {"max-graph-breaks", "N", "distinct source lines that may break the graph", 0},
            {"max-recompiles", "N", "recompiles, over all processes", 0},
            {"max-failures", "N", "failed compiles and links, and uncaught compile errors", 0},
            {"max-fallbacks", "N", "functions that PyTorch gave up on, and runs uncompiled", 0},
            {"max-new-warnings", "N", "a build's warnings that the baseline lacks", 0},
            {"min-compiled-share", "SHARE", "calls that ran a graph, among all calls", 0},
            {"max-compile-seconds", "S", "compile time, summed over processes", 0},
            {"min-cache-hit-rate", "SHARE", "hits among all lookups, such as 0.9 or 90%", 0},
            {"baseline", "RUN|FILE", "take the limits that are not given from this", 0},
            {"save-baseline", "FILE", "if the run passes, save it as a baseline", 0},
            {"format", "FORMAT", "text (the default), json, markdown, github or junit", 0},
            OPTIONS_SCOPE,
            {"count-earlier", NULL, "also count earlier breaks, if their code ran in that part", 0},
            OPTION_ALL,
            {0},
        },
    .max_operands = 1,
    .asks_ahead = true,
    .run = run,
};
