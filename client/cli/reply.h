/* reply.h: prints an answer as its command was asked to. */
#ifndef CLIENT_CLI_REPLY_H
#define CLIENT_CLI_REPLY_H

#include "client/answer/reports.h"
#include "client/cli/command.h"
#include "client/term/render.h"

/* The options that every answer takes. */
#define OPTION_TEXT_OR_JSON                                                                        \
    {                                                                                              \
        "format", "FORMAT", "text (the default) or json", 0                                        \
    }
#define OPTION_ALL                                                                                 \
    {                                                                                              \
        "all", NULL, "leave nothing out of the text", 0                                            \
    }

/* Reads --format. Returns 0 or EXIT_USAGE. */
int reply_format(const struct invocation *call, bool *as_json);

/*
 * Takes what a _build function returned and prints it as the call asks, or else prints why it is
 * NULL. Returns an exit status.
 */
int reply_print(struct invocation *call, json_t *answer, bool as_json,
                void (*print)(json_t *, const struct page *));

/* The whole of a command that takes one RUN and no options but those two. */
int reply_main(struct invocation *call, json_t *(*build)(struct query_session *, json_t *run));

#endif
