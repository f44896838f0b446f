/* reply.h: prints an answer as its command was asked to. */
#ifndef CLIENT_CLI_REPLY_H
#define CLIENT_CLI_REPLY_H

#include "client/answer/reports.h"
#include "client/cli/command.h"
#include "client/term/render.h"

/* The options that every answer takes. */
#define OPTION_TEXT_OR_JSON                                                                        \
    {                                                                                              \
        "format", "FORMAT", "text (the default), json or both (a line of JSON, then text)", 0      \
    }
#define OPTION_ALL                                                                                 \
    {                                                                                              \
        "all", NULL, "leave nothing out of the text", 0                                            \
    }

#define OPTION_AFTER                                                                               \
    {                                                                                              \
        "after", "NAME", "only what followed the mark of this name", 0                             \
    }
#define OPTIONS_SCOPE                                                                              \
    OPTION_AFTER, {"pid", "PID", "only this process", 0},                                          \
        {"since-us", "TIME", "only what began from this time, in UTC microseconds", 0},            \
        {"until-us", "TIME", "only what began up to this time", 0},                                \
        {"since-event", "ID", "only what began from this record on", 0},                           \
    {                                                                                              \
        "until-event", "ID", "only what began up to this record", 0                                \
    }

/*
 * Narrows the session's later questions to the part of `run` that OPTIONS_SCOPE name, and
 * reply_print() then says so. Returns an exit status.
 */
int reply_scope(struct invocation *call, const json_t *run);

/* Reads --format. Returns 0 or EXIT_USAGE. */
int reply_format(const struct invocation *call, bool *as_json);

/*
 * Takes what a _build function returned and prints it as the call asks, or else prints why it is
 * NULL. Returns an exit status.
 */
int reply_print(struct invocation *call, json_t *answer, bool as_json,
                void (*print)(json_t *, const struct page *));

/* The whole of a command that takes one RUN and no options but those above. */
int reply_main(struct invocation *call, json_t *(*build)(struct query_session *, json_t *run));

#endif
