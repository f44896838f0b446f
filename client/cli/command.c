/* command.c: a command's way to its collector, with each failure printed once. */
#include "client/cli/command.h"

#include "client/lib/job.h"
#include "client/link/run_ref.h"
#include "common/print.h"
#include "common/text.h"

#include <stdlib.h>

struct collector *command_collector(struct invocation *call)
{
    if (call->collector)
        return call->collector;

    struct buf why = {0};
    call->collector = collector_find(option_value(call, "dir"), &why);
    if (why.len)
        print_note_lines(buf_text(&why));
    buf_free(&why);
    return call->collector;
}

struct query_session *command_session(struct invocation *call)
{
    if (call->session || !command_collector(call))
        return call->session;
    call->session = query_session_new(call->collector);
    if (call->command->asks_ahead)
        query_expect_ahead(call->session);
    return call->session;
}

void command_put_program(const struct invocation *call, struct buf *out)
{
    const char *dir = option_value(call, "dir");
    buf_puts(out, dir ? "compilog --dir " : "compilog");
    if (dir)
        buf_put_shell_word(out, dir);
}

int command_sync(struct invocation *call)
{
    if (!command_collector(call))
        return EXIT_FAILURE;

    struct buf why = {0};
    int err = collector_sync(call->collector, NO_DEADLINE, &why);
    if (err < 0)
        print_note_lines(buf_text(&why));
    buf_free(&why);
    return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Without a session, releases the `argument` that its caller was to take. */
static bool session_ready(struct invocation *call, json_t *argument)
{
    if (!command_session(call))
        json_decref(argument);
    return call->session != NULL;
}

static json_t *reported(const struct invocation *call, json_t *answer)
{
    if (!answer)
        print_note_lines(query_error(call->session));
    return answer;
}

json_t *command_rows(struct invocation *call, const char *path, json_t *params)
{
    if (!session_ready(call, params))
        return NULL;
    return reported(call, query_rows(call->session, query_text(path), params));
}

struct destination {
    FILE *stream;
    enum output_format format;
    struct output *output;
};

static int on_columns(void *context, json_t *names)
{
    struct destination *to = context;
    to->output = output_open(to->stream, to->format, names);
    return 0;
}

static int on_row(void *context, json_t *values)
{
    return output_row(((struct destination *)context)->output, values);
}

int command_stream_rows(FILE *stream, enum output_format format, struct query_session *session,
                        const char *sql, json_t *params)
{
    struct destination to = {stream, format, NULL};
    int err = query_stream(session, sql, params, &(struct query_sink){on_columns, on_row, &to});
    output_end(to.output, err == 0);
    return err;
}

int command_print_rows(struct invocation *call, const char *path, json_t *params,
                       enum output_format format)
{
    if (!session_ready(call, params))
        return EXIT_FAILURE;
    if (command_stream_rows(stdout, format, call->session, query_text(path), params) == 0)
        return EXIT_SUCCESS;
    print_note_lines(query_error(call->session));
    return EXIT_FAILURE;
}

json_t *command_request(struct invocation *call, json_t *request)
{
    if (!session_ready(call, request))
        return NULL;
    return reported(call, query_command(call->session, request));
}

bool command_has_own_run(void)
{
    return job_getenv("COMPILOG_RUN") != NULL;
}

json_t *command_find_run(struct invocation *call, const char *ref, struct buf *why)
{
    if (ref)
        return run_find(call->session, ref, why);
    struct buf key = {0};
    bool has_key = command_has_own_run() && job_run_key(&key);
    json_t *run = run_find_default(call->session, has_key ? buf_text(&key) : NULL, why);
    buf_free(&key);
    return run;
}

json_t *command_run(struct invocation *call, const char *ref)
{
    if (!command_session(call))
        return NULL;

    struct buf why = {0};
    json_t *run = command_find_run(call, ref, &why);
    if (!run)
        print_note_lines(buf_text(&why));
    buf_free(&why);
    return run;
}
