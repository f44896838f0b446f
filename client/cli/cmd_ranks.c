/* cmd_ranks.c: compilog ranks. */
#include "client/cli/reply.h"

static int run(struct invocation *call)
{
    return reply_main(call, ranks_build);
}

const struct command cmd_ranks = {
    .name = "ranks",
    .operands = "[RUN]",
    .summary = "group the ranks that behaved alike, and show where they part",
    .description = "Compares compiles, recompile reasons, cache states, collective order, tensor\n"
                   "metadata and execution order. It works on a job that is running or hung.",
    .example = "compilog ranks",
    .options = (const struct command_option[]){OPTION_TEXT_OR_JSON, OPTION_ALL, {0}},
    .max_operands = 1,
    .run = run,
};
