/* cmd_stop.c: compilog stop. */
#include "client/cli/command.h"
#include "common/print.h"

#include <errno.h>
#include <stdlib.h>

static int run(struct invocation *call)
{
    struct collector *collector = command_collector(call);
    if (!collector)
        return EXIT_FAILURE;

    collector->may_start = false;
    struct channel channel = {.fd = -1};
    struct buf why = {0};
    json_t *reply = NULL;
    int err = collector_exchange(collector, COLLECTOR_QUERY, "{\"command\":\"stop\"}\n",
                                 NO_DEADLINE, &channel, &reply, &why);
    /* The collector closes the connection once it has committed. */
    do
        json_decref(reply);
    while (!err && channel_receive(&channel, NO_DEADLINE, &reply) == 0);

    if (err == -ECONNREFUSED)
        print_note("no collector is running at %s", collector->query_path);
    else if (err < 0)
        print_note_lines(buf_text(&why));
    else if (collector->is_system)
        print_note("the next client starts it again; 'systemctl stop compilogd\\*' prevents that");
    channel_close(&channel);
    buf_free(&why);
    return !err || err == -ECONNREFUSED ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command cmd_stop = {
    .name = "stop",
    .summary = "make the collector commit and exit",
    .description = "Returns once it has, and succeeds if none was running. Programs that are\n"
                   "still reporting go on into the spool. For the collector's own user and root.",
    .example = "compilog stop",
    .run = run,
};
