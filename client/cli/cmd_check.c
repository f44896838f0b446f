/* cmd_check.c: compilog check. */
#include "client/cli/reply.h"

#include <stdlib.h>
#include <string.h>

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

static int judge(struct invocation *call, json_t *subject, const struct budget *budget,
                 bool as_json)
{
    json_t *answer = check_build(call->session, subject, budget);
    bool passed = json_is_true(json_object_get(answer, "passed"));
    int status = reply_print(call, answer, as_json, render_answer);
    return passed ? status : EXIT_FAILURE;
}

static int run(struct invocation *call)
{
    bool as_json;
    struct budget budget = {-1, -1, -1, -1, -1, NULL};
    if (reply_format(call, &as_json) ||
        option_integer(call, "max-graph-breaks", 0, INT32_MAX, &budget.max_graph_breaks) ||
        option_integer(call, "max-recompiles", 0, INT32_MAX, &budget.max_recompiles) ||
        option_integer(call, "max-failures", 0, INT32_MAX, &budget.max_failures) ||
        option_duration_us(call, "max-compile-seconds", &budget.max_compile_us) ||
        option_share(call, "min-cache-hit-rate", &budget.min_cache_hit_rate))
        return EXIT_USAGE;

    const char *baseline = option_value(call, "baseline");
    json_t *subject = command_run(call, call->operands[0]);
    if (subject && baseline)
        budget.baseline = command_run(call, baseline);
    int status = subject && (budget.baseline || !baseline) ? judge(call, subject, &budget, as_json)
                                                           : EXIT_FAILURE;
    json_decref(budget.baseline);
    json_decref(subject);
    return status;
}

const struct command cmd_check = {
    .name = "check",
    .operands = "[RUN]",
    .summary = "hold a run to a budget, for CI",
    .description = "Exits 1 and lists the offenders if a limit is passed. Also exits 1 if it\n"
                   "cannot tell, as when a run recorded no compile or lost records.",
    .example = "compilog check --max-graph-breaks 0 --max-recompiles 2\n"
               "compilog check --baseline main",
    .options =
        (const struct command_option[]){
            {"max-graph-breaks", "N", "distinct source lines that may break the graph", 0},
            {"max-recompiles", "N", "recompiles, over all processes", 0},
            {"max-failures", "N", "failed compiles and links, and uncaught compile errors", 0},
            {"max-compile-seconds", "S", "compile time, summed over processes", 0},
            {"min-cache-hit-rate", "SHARE", "hits among all lookups, such as 0.9 or 90%", 0},
            {"baseline", "RUN", "take the limits that are not given from this run", 0},
            OPTION_TEXT_OR_JSON,
            OPTION_ALL,
            {0},
        },
    .max_operands = 1,
    .run = run,
};
