/* cmd_mark.c: compilog mark. It joins the run as a process that sends one record. */
#include "client/cli/command.h"
#include "client/lib/stream.h"
#include "client/link/paths.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NAME_MAX_BYTES = 1024
};

static int mark_send(struct invocation *call, const char *run_key)
{
    struct shim_options options = {.source = "compilog",
                                   .socket_path = call->collector->ingest_path,
                                   .spool_path = call->collector->spool_path,
                                   .run = run_key};
    compilog_stream *stream = NULL;
    int err = shim_open(&options, &stream);
    if (!err)
        err = compilog_mark(stream, call->operands[0]);
    compilog_close(stream);
    return err < 0 ? print_failure("the mark was not stored: %s", strerror(-err))
                   : command_sync(call);
}

static int mark_found_run(struct invocation *call)
{
    json_t *found = command_run(call, call->operands[1]);
    if (!found)
        return EXIT_FAILURE;
    /* The same key under our uid would be another run. */
    int status = row_integer(found, "uid") == geteuid()
                     ? mark_send(call, row_text(found, "key"))
                     : print_failure("run %" PRId64 " (%s) belongs to uid %" PRId64
                                     ", and only its owner can add to it",
                                     row_integer(found, "id"), row_text(found, "name"),
                                     row_integer(found, "uid"));
    if (!status)
        print_note("marked run %" PRId64 " (%s)", row_integer(found, "id"),
                   row_text(found, "name"));
    json_decref(found);
    return status;
}

static int run(struct invocation *call)
{
    size_t len = strlen(call->operands[0]);
    if (len == 0 || len > NAME_MAX_BYTES)
        return command_usage_error(call, "a mark's name has 1 to 1,024 bytes");
    if (command_sync(call))
        return EXIT_FAILURE;
    const char *own_key = path_from_environment("COMPILOG_RUN");
    return own_key && !call->operands[1] ? mark_send(call, own_key) : mark_found_run(call);
}

const struct command cmd_mark = {
    .name = "mark",
    .operands = "NAME [RUN]",
    .summary = "name this moment of a run, such as the end of warm-up",
    .description = "report, check and tail then take --after NAME. The mark holds for every\n"
                   "process of the run, and a repeated name moves it. The default RUN is the one\n"
                   "in COMPILOG_RUN, else the newest.",
    .example = "compilog mark warm",
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
