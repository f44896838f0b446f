/* reply.c: see reply.h. */
#include "client/cli/reply.h"

#include "client/answer/scope.h"

#include <stdlib.h>
#include <string.h>

int reply_scope(struct invocation *call, const json_t *run)
{
    struct scope_request request = scope_after(option_value(call, "after"));
    if (option_integer(call, "pid", 1, INT32_MAX, &request.pid) ||
        option_integer(call, "since-us", 0, INT64_MAX, &request.since_us) ||
        option_integer(call, "until-us", 0, INT64_MAX, &request.until_us) ||
        option_integer(call, "since-event", 1, INT64_MAX, &request.since_event) ||
        option_integer(call, "until-event", 1, INT64_MAX, &request.until_event))
        return EXIT_USAGE;
    if (request.since_us > request.until_us)
        return command_usage_error(call, "--since-us lies after --until-us");
    if ((request.since_event || request.until_event) &&
        (request.mark || option_given(call, "since-us") || option_given(call, "until-us")))
        return command_usage_error(call, "give either events, or a mark and times");
    if (request.until_event && request.since_event > request.until_event)
        return command_usage_error(call, "--since-event lies after --until-event");
    struct buf why = {0};
    bool applied = scope_apply(call->session, run, &request, &why);
    if (!applied)
        print_note_lines(buf_text(&why));
    buf_free(&why);
    return applied ? EXIT_SUCCESS : EXIT_FAILURE;
}

int reply_format(const struct invocation *call, bool *as_json)
{
    static const char *const formats[] = {"text", "json", "both", NULL};
    int choice = 0;
    int status = option_choice(call, "format", formats, &choice);
    *as_json = choice > 0;
    return status;
}

int reply_print(struct invocation *call, json_t *answer, bool as_json,
                void (*print)(json_t *, const struct page *))
{
    if (!answer) {
        print_note_lines(query_error(call->session));
        return EXIT_FAILURE;
    }
    scope_describe(answer, query_scope(call->session));
    if (as_json)
        output_json(stdout, answer);
    if (!as_json || strcmp(option_value(call, "format"), "both") == 0) {
        struct buf program = {0};
        command_put_program(call, &program);
        print(answer, &(struct page){buf_text(&program), option_given(call, "all")});
        buf_free(&program);
    }
    /* The process ends next, and a large answer takes long to free. */
    static json_t *volatile printed;
    json_decref(printed);
    printed = answer;
    return EXIT_SUCCESS;
}

int reply_main(struct invocation *call, json_t *(*build)(struct query_session *, json_t *run))
{
    bool as_json;
    if (reply_format(call, &as_json))
        return EXIT_USAGE;
    json_t *subject = command_run(call, call->operands[0]);
    if (!subject)
        return EXIT_FAILURE;
    int status = reply_scope(call, subject);
    if (!status)
        status = reply_print(call, build(call->session, subject), as_json, render_answer);
    json_decref(subject);
    return status;
}
