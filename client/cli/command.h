/*
 * command.h: what a command is, and how it reads its arguments.
 *
 * Each cmd_NAME.c defines `const struct command cmd_NAME`, and the build lists them all in
 * `commands`. The functions here print their own failures.
 */
#ifndef CLIENT_CLI_COMMAND_H
#define CLIENT_CLI_COMMAND_H

#include "client/link/collector.h"
#include "client/link/query.h"
#include "client/term/output.h"

#include "common/print.h"

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define OPERANDS_ANY INT_MAX

struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls its value; NULL for a flag */
    const char *help;
    char letter; /* a short form, or 0 */
};

/* The option that command_format() reads. */
#define OPTION_FORMAT                                                                              \
    {                                                                                              \
        "format", "FORMAT", "table (the default), json, jsonl or csv", 0                           \
    }

struct given_option {
    const struct command_option *option;
    const char *value;
};

/* One call of a command. It owns the collector and the session, which are made on demand. */
struct invocation {
    const struct command *command;
    char **operands; /* ends with NULL, so an optional RUN is operands[0] */
    int operand_count;
    struct given_option *given;
    int given_count;
    struct collector *collector;
    struct query_session *session;
};

struct command {
    const char *name;
    const char *operands;    /* as --help shows them, such as "[RUN]" */
    const char *summary;     /* one short line, with no full stop */
    const char *description; /* optional; lines of at most 78 columns */
    const char *example;     /* one or more lines to type */
    /* Optional, and ends with {0}. Every command also takes --dir and --help. */
    const struct command_option *options;
    int min_operands;
    int max_operands;
    bool asks_ahead;           /* as query_ahead() does */
    bool operand_ends_options; /* what follows the first operand is another program's */
    /* Returns the exit status. A failure to write stdout is reported after it returns. */
    int (*run)(struct invocation *call);
};

/* In name order, ending with NULL. */
extern const struct command *const commands[];

/* Parses `argv` from its second element, runs the command and cleans up. */
int command_main(const struct command *command, int argc, char **argv);

/* Prints the mistake and where to find help. Returns EXIT_USAGE. */
int command_usage_error(const struct invocation *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

bool option_given(const struct invocation *call, const char *name);

/* The last value given, or NULL. */
const char *option_value(const struct invocation *call, const char *name);

/* The value of a repeated option, counting from 0; NULL past the last. */
const char *option_nth(const struct invocation *call, const char *name, int n);

/* These leave `*out` alone when the option is absent. They return 0 or EXIT_USAGE. */
int option_integer(const struct invocation *call, const char *name, int64_t min, int64_t max,
                   int64_t *out);
int option_duration_us(const struct invocation *call, const char *name, int64_t *out);
int option_bytes(const struct invocation *call, const char *name, int64_t *out);
/* `choices` ends with NULL, and `*out` becomes an index into it. */
int option_choice(const struct invocation *call, const char *name, const char *const *choices,
                  int *out);
int command_format(const struct invocation *call, enum output_format *out);

/* The collector that the call names, not yet started, and a session with it. NULL on failure. */
struct collector *command_collector(struct invocation *call);
struct query_session *command_session(struct invocation *call);

/* Appends "compilog", with this call's --dir, to begin a command for the user to type. */
void command_put_program(const struct invocation *call, struct buf *out);

/* Waits until all that was sent or spooled is stored and derived. Returns an exit status. */
int command_sync(struct invocation *call);

/* query_rows() for an embedded file, such as "reports/slowest.sql". Takes `params`. */
json_t *command_rows(struct invocation *call, const char *path, json_t *params);

/* query_stream() into `stream`. */
int command_stream_rows(FILE *stream, enum output_format format, struct query_session *session,
                        const char *sql, json_t *params);

/* Streams that file's answer to stdout. Takes `params`. Returns an exit status. */
int command_print_rows(struct invocation *call, const char *path, json_t *params,
                       enum output_format format);

/* query_command(). Takes `request`. */
json_t *command_request(struct invocation *call, json_t *request);

/* The row of `runs` that `ref` names. NULL stands for the run in COMPILOG_RUN, else the newest. */
json_t *command_run(struct invocation *call, const char *ref);

/* The same on an open session, with a failure left in `why`. */
json_t *command_find_run(struct invocation *call, const char *ref, struct buf *why);

/* Whether COMPILOG_RUN is set. */
bool command_has_own_run(void);

#endif
