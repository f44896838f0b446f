/* cmd_why_miss.c: compilog why-miss. */
#include "client/cli/reply.h"

#include <stdlib.h>

static int run(struct invocation *call)
{
    bool as_json;
    if (reply_format(call, &as_json))
        return EXIT_USAGE;
    const char *other = option_value(call, "against");
    json_t *subject = command_run(call, call->operands[0]);
    json_t *against = subject && other ? command_run(call, other) : NULL;
    int status = EXIT_FAILURE;
    if (subject && (against || !other))
        status = reply_print(call, why_miss_build(call->session, subject, against), as_json,
                             render_answer);
    json_decref(against);
    json_decref(subject);
    return status;
}

const struct command cmd_why_miss = {
    .name = "why-miss",
    .operands = "[RUN]",
    .summary = "name the cause of each cache miss",
    .description =
        "Compares each miss with the nearest earlier lookup of its function, and prints\n"
        "only the parts of the key that differ. Misses that share a cause are folded.",
    .example = "compilog why-miss\ncompilog why-miss today --against yesterday",
    .options =
        (const struct command_option[]){
            {"against", "RUN", "compare with this run, whenever it ran", 0},
            OPTION_TEXT_OR_JSON,
            OPTION_ALL,
            {0},
        },
    .max_operands = 1,
    .asks_ahead = true,
    .run = run,
};
