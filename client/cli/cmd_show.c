/* cmd_show.c: compilog show. It works out what the operands name, and prints that one thing. */
#include "client/answer/answer.h"
#include "client/answer/ask.h"
#include "client/cli/reply.h"
#include "client/term/output.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_compile_id(const char *text)
{
    return *text && !text[strspn(text, "!/0123456789")] && strpbrk(text, "!/");
}

static bool wants_texts(const struct invocation *call)
{
    return option_given(call, "graph") || option_given(call, "artifact");
}

/* The payload alone, so that it can be saved or paged. An event with none shows its data. */
static void print_event(json_t *event, const struct page *page)
{
    bool has_payload = !row_is_null(event, "payload");
    if (page->all || !has_payload) {
        print_line(stdout, STYLE_BOLD, "Event %lld: %s %s, run %lld, process %lld, %s",
                   (long long)row_integer(event, "id"), row_text(event, "source"),
                   row_text(event, "kind"), (long long)row_integer(event, "run_id"),
                   (long long)row_integer(event, "process_id"),
                   text_time(row_integer(event, "time_us")).text);
        print_block(stdout, "", row_text(event, "data"));
    }
    if (has_payload)
        print_block(stdout, "", row_text(event, "payload"));
}

static int show_event(struct invocation *call, int64_t id, bool as_json)
{
    struct asker asker = {.session = call->session};
    json_t *event = ask_row(&asker, "show/event", json_pack("{s:I}", "id", (json_int_t)id));
    if (!event && !asker.failed)
        return print_failure("there is no compile or event %lld", (long long)id);
    return reply_print(call, event, as_json, print_event);
}

static void print_texts(json_t *texts, const struct page *page)
{
    (void)page;
    size_t index;
    json_t *text;
    json_array_foreach (texts, index, text) {
        if (json_array_size(texts) > 1)
            print_line(stdout, STYLE_DIM, "# %s of compile %s, event %lld", row_text(text, "name"),
                       row_is_null(text, "compile_id") ? "none" : row_text(text, "compile_id"),
                       (long long)row_integer(text, "event_id"));
        if (row_is_null(text, "text"))
            print_note("event %lld has no text, or retention removed it",
                       (long long)row_integer(text, "event_id"));
        else
            print_block(stdout, "", row_text(text, "text"));
    }
}

static json_t *option_json(const struct invocation *call, const char *name)
{
    return option_given(call, name) ? query_string(option_value(call, name)) : json_null();
}

/* `scope` has a run_id, and may have a process_id, a compile_id and a compile's id. */
static int show_texts(struct invocation *call, json_t *scope, bool as_json)
{
    struct asker asker = {.session = call->session};
    json_t *texts =
        ask_rows(&asker, "show/texts",
                 json_pack("{s:O, s:O, s:O, s:O, s:o, s:o}", "run", row_value(scope, "run_id"),
                           "process", row_value(scope, "process_id"), "compile_id",
                           row_value(scope, "compile_id"), "id", row_value(scope, "id"), "stage",
                           option_json(call, "graph"), "name", option_json(call, "artifact")));
    json_t *first = json_array_get(texts, 0);
    if (!first || !row_is_null(first, "event_id"))
        return reply_print(call, ask_finish(&asker, texts), as_json, print_texts);

    const char *what = option_given(call, "graph") ? "graph" : "artifact";
    print_note("there is no %s '%s' here; there are: %s", what, option_value(call, what),
               row_text(first, "name"));
    json_decref(texts);
    return EXIT_FAILURE;
}

/* A compile's id is that of its first event, so one number can name either. */
static int show_id(struct invocation *call, int64_t id, bool as_json)
{
    json_t *story = story_build(call->session, id);
    if (json_is_null(story))
        return wants_texts(call) ? print_failure("there is no compile %lld", (long long)id)
                                 : show_event(call, id, as_json);
    if (!story || !wants_texts(call))
        return reply_print(call, story, as_json, render_answer);
    int status = show_texts(call, row_value(story, "compile"), as_json);
    json_decref(story);
    return status;
}

static void print_stories(json_t *stories, const struct page *page)
{
    for (size_t i = 0; i < json_array_size(stories); i++) {
        fputs(i ? "\n" : "", stdout);
        render_answer(json_array_get(stories, i), page);
    }
}

/* The forward, backward and run-time rows that the first process has under one compile id. */
static json_t *stories_of(struct query_session *session, json_t *compiles)
{
    json_t *stories = json_array();
    size_t index;
    json_t *compile;
    json_array_foreach (compiles, index, compile) {
        if (row_integer(compile, "process_id") !=
            row_integer(json_array_get(compiles, 0), "process_id"))
            break;
        if (json_array_append_new(stories, story_build(session, row_integer(compile, "id"))) < 0) {
            json_decref(stories);
            return NULL;
        }
    }
    return stories;
}

static void print_compiles(json_t *compiles, const struct page *page)
{
    (void)page;
    json_t *names = json_pack("[s, s, s, s, s, s, s]", "id", "rank", "compile", "phase", "status",
                              "took", "name");
    struct output *table = output_open(stdout, OUTPUT_TABLE, names);
    size_t index;
    json_t *row;
    json_array_foreach (compiles, index, row) {
        json_t *cells = json_pack(
            "[O, O, O, O, O, s, o]", row_value(row, "id"), row_value(row, "rank"),
            row_value(row, "compile_id"), row_value(row, "phase"), row_value(row, "status"),
            row_is_null(row, "duration_us") ? ""
                                            : text_duration(row_integer(row, "duration_us")).text,
            row_is_null(row, "name") ? json_null() : function_after("", row));
        output_row(table, cells);
        json_decref(cells);
    }
    output_end(table, true);
    json_decref(names);
}

static int show_compiles(struct invocation *call, json_t *filter, json_t *compiles, bool as_json)
{
    bool is_narrowed = !row_is_null(filter, "compile_id") || !row_is_null(filter, "rank");
    if (is_narrowed && json_array_size(compiles) == 0)
        return print_failure("run %lld has no such compile; 'compilog show --run %lld' lists them",
                             (long long)row_integer(filter, "run"),
                             (long long)row_integer(filter, "run"));
    if (wants_texts(call)) {
        json_t *scope =
            json_pack("{s:O, s:O, s:O}", "run_id", row_value(filter, "run"), "compile_id",
                      row_value(filter, "compile_id"), "process_id",
                      row_value(is_narrowed ? json_array_get(compiles, 0) : NULL, "process_id"));
        int status = show_texts(call, scope, as_json);
        json_decref(scope);
        return status;
    }
    if (row_is_null(filter, "compile_id"))
        return reply_print(call, json_incref(compiles), as_json, print_compiles);
    return reply_print(call, stories_of(call->session, compiles), as_json, print_stories);
}

static int show_in_run(struct invocation *call, const char *ref, const char *compile_id,
                       int64_t rank, bool as_json)
{
    json_t *subject = command_run(call, ref);
    if (!subject)
        return EXIT_FAILURE;
    struct asker asker = {.session = call->session};
    json_t *filter = json_pack("{s:O, s:s?, s:o}", "run", row_value(subject, "id"), "compile_id",
                               compile_id, "rank", rank < 0 ? json_null() : json_integer(rank));
    json_t *compiles = ask_rows(&asker, "show/compiles", json_incref(filter));
    int status = asker.failed ? reply_print(call, NULL, as_json, NULL)
                              : show_compiles(call, filter, compiles, as_json);
    json_decref(compiles);
    json_decref(filter);
    json_decref(subject);
    return status;
}

static int run(struct invocation *call)
{
    bool as_json;
    int64_t rank = -1;
    int64_t id = 0;
    if (reply_format(call, &as_json) || option_integer(call, "rank", 0, INT32_MAX, &rank) ||
        option_integer(call, "event", 1, INT64_MAX, &id))
        return EXIT_USAGE;
    if (option_given(call, "graph") && option_given(call, "artifact"))
        return command_usage_error(call, "give --graph or --artifact, not both");
    if (id && (call->operand_count || wants_texts(call)))
        return command_usage_error(call, "--event names the whole of what to show");
    const char *first = call->operands[0];
    const char *last = first ? call->operands[call->operand_count - 1] : "";
    if (call->operand_count == 2 && !is_compile_id(last))
        return command_usage_error(call, "'%s' is not a compile id such as 0/1", last);
    if (!command_session(call))
        return EXIT_FAILURE;

    if (id)
        return show_event(call, id, as_json);
    if (call->operand_count == 1 && text_parse_integer(first, &id))
        return show_id(call, id, as_json);
    bool names_run = call->operand_count > (int)is_compile_id(last);
    return show_in_run(call, names_run ? first : option_value(call, "run"),
                       is_compile_id(last) ? last : NULL, rank, as_json);
}

const struct command cmd_show = {
    .name = "show",
    .operands = "[ID | [RUN] [COMPILE]]",
    .summary = "print one compile's story, or an event, graph or artifact",
    .description =
        "ID is a number from a report: a compile's, or else an event's. COMPILE is an id\n"
        "such as 0/1. With neither, lists the run's compiles.",
    .example = "compilog show 0/1\ncompilog show nightly 0/0 --graph output_code | less",
    .options =
        (const struct command_option[]){
            {"graph", "STAGE", "print graphs: dynamo, aot_joint, output_code and so on", 0},
            {"artifact", "NAME", "print the artifacts of this name", 0},
            {"event", "ID", "print an event's payload; with --all, its data too", 0},
            {"run", "RUN", "name a run by its number, which alone would be an ID", 0},
            {"rank", "N", "look in this rank; the default is the lowest that fits", 0},
            OPTION_TEXT_OR_JSON,
            OPTION_ALL,
            {0},
        },
    .max_operands = 2,
    .run = run,
};
