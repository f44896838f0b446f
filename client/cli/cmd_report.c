/* cmd_report.c: compilog report. */
#include "client/cli/reply.h"

static int run(struct invocation *call)
{
    return reply_main(call, report_build);
}

const struct command cmd_report = {
    .name = "report",
    .operands = "[RUN]",
    .summary = "say where a run's compile time went, and what to fix first",
    .description = "Failures and functions that ran uncompiled come first, then the costliest\n"
                   "findings. The first few are whole, with their source line, cause and fix,\n"
                   "and --all has the rest. What needs no fix is a line under Expected.",
    .example = "compilog report nightly\ncompilog report --after warm",
    .options = (const struct command_option[]){OPTIONS_SCOPE, OPTION_TEXT_OR_JSON, OPTION_ALL, {0}},
    .max_operands = 1,
    .asks_ahead = true,
    .run = run,
};
