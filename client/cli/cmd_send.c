/* cmd_send.c: compilog send. */
#include "client/cli/command.h"
#include "client/import/send.h"
#include "client/link/paths.h"
#include "common/print.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_REFUSALS = 20
};

struct report {
    const char *name;
    int64_t shown;
};

static void show_refusal(void *context, int64_t line, const char *reason)
{
    struct report *report = context;
    if (report->shown++ >= SHOWN_REFUSALS)
        return;
    if (line)
        print_note("%s: line %" PRId64 ": %s", report->name, line, reason);
    else
        print_note("%s: %s", report->name, reason);
}

static void explain_shape(void *context)
{
    const struct report *report = context;
    print_note("%s: each record must be one object on one line; "
               "jq -c '.[]' makes that of an array, and jq -c . of indented objects",
               report->name);
}

static int send_file(struct invocation *call, struct input *input, const char *name)
{
    struct report report = {.name = name};
    struct send_options options = {
        .socket_path = command_collector(call)->ingest_path,
        .run_key = path_from_environment("COMPILOG_RUN"),
        .refused = show_refusal,
        .misshapen = explain_shape,
        .context = &report,
    };
    int64_t refused = 0;
    int err = send_input(&options, input, &refused);
    if (!err && command_sync(call) != 0)
        return EXIT_FAILURE;
    if (input_error(input))
        return print_failure("%s: %s", name, input_error(input));
    if (err < 0)
        return print_failure("not all of %s was stored: %s", name,
                             err == -EPIPE ? "the collector closed the connection"
                                           : strerror(-err));
    if (refused)
        return print_failure("%s record%s refused; the rest is stored. See the view rejects.",
                             text_count(refused).text, refused == 1 ? " was" : "s were");
    return EXIT_SUCCESS;
}

static int run_send(struct invocation *call)
{
    const char *path = call->operands[0] ? call->operands[0] : "-";
    struct input *input = NULL;
    int err = input_open(path, &input);
    if (err < 0)
        return print_failure("%s: %s", path, strerror(-err));
    int status = command_sync(call);
    if (!status)
        status = send_file(call, input, strcmp(path, "-") == 0 ? "standard input" : path);
    input_close(input);
    return status;
}

const struct command cmd_send = {
    .name = "send",
    .operands = "[FILE]",
    .summary = "store JSON lines as records",
    .description = "Reads FILE or standard input: one JSON object a line, each with a \"kind\".\n"
                   "The records join the run in COMPILOG_RUN, else your run of the day. A refused\n"
                   "line is reported, the others are stored, and the exit status is 1.",
    .example = "echo '{\"kind\":\"note\",\"data\":{\"k\":1}}' | compilog send",
    .max_operands = 1,
    .run = run_send,
};
