/* cmd_diff.c: compilog diff. */
#include "client/cli/reply.h"

#include <stdlib.h>

static int run(struct invocation *call)
{
    bool as_json;
    if (reply_format(call, &as_json))
        return EXIT_USAGE;
    json_t *old = command_run(call, call->operands[0]);
    json_t *new = old ? command_run(call, call->operands[1]) : NULL;
    int status = EXIT_FAILURE;
    if (new)
        status =
            reply_print(call, diff_build(call->session, old, new, option_given(call, "graphs")),
                        as_json, render_answer);
    json_decref(new);
    json_decref(old);
    return status;
}

const struct command cmd_diff = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "say what changed between two runs",
    .description = "Matches compiles by their source, and compares settings, graph breaks,\n"
                   "recompiles, cache states, graphs and time. A difference is not a failure.",
    .example = "compilog diff yesterday today",
    .options =
        (const struct command_option[]){
            {"graphs", NULL, "print a text diff of each changed graph, at every stage", 0},
            OPTION_TEXT_OR_JSON,
            OPTION_ALL,
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .asks_ahead = true,
    .run = run,
};
