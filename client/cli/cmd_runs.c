/* cmd_runs.c: compilog runs. */
#include "client/cli/command.h"
#include "common/print.h"
#include "common/text.h"

#include <pwd.h>
#include <stdlib.h>

enum {
    TABLE_RUNS = 20
};

static json_t *owner_of(json_t *run)
{
    const struct passwd *user = getpwuid((uid_t)row_integer(run, "uid"));
    return user ? query_string(user->pw_name) : json_incref(json_object_get(run, "uid"));
}

static json_t *outcome_of(json_t *run)
{
    const char *pinned = row_integer(run, "pinned") ? ", pinned" : "";
    if (row_is_null(run, "ended_us"))
        return json_sprintf("running%s", pinned);
    if (row_is_null(run, "exit_code"))
        return json_sprintf("ended%s", pinned);
    return json_sprintf("exit %lld%s", (long long)row_integer(run, "exit_code"), pinned);
}

static void print_table(json_t *runs, size_t shown)
{
    json_t *names = json_pack("[s, s, s, s, s, s, s, s, s]", "id", "name", "user", "started",
                              "took", "state", "compiles", "records", "size");
    struct output *table = output_open(stdout, OUTPUT_TABLE, names);
    for (size_t i = 0; i < shown && i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        struct short_text took = {""};
        if (!row_is_null(run, "duration_us"))
            took = text_duration(row_integer(run, "duration_us"));
        json_t *cells = json_pack(
            "[O, O, o, s, s, o, O, O, s]", json_object_get(run, "id"), json_object_get(run, "name"),
            owner_of(run), text_time(row_integer(run, "started_us")).text, took.text,
            outcome_of(run), json_object_get(run, "compiles"), json_object_get(run, "event_count"),
            text_size(row_integer(run, "stored_bytes")).text);
        output_row(table, cells);
        json_decref(cells);
    }
    output_end(table, true);
    json_decref(names);
}

static int run(struct invocation *call)
{
    enum output_format format = OUTPUT_TABLE;
    if (command_format(call, &format))
        return EXIT_USAGE;
    int64_t limit = format == OUTPUT_TABLE ? TABLE_RUNS : -1;
    if (option_integer(call, "limit", 1, INT32_MAX, &limit))
        return EXIT_USAGE;
    if (format != OUTPUT_TABLE)
        return command_print_rows(call, "cli/runs.sql",
                                  json_pack("{s:I}", "limit", (json_int_t)limit), format);

    json_t *runs =
        command_rows(call, "cli/runs.sql", json_pack("{s:I}", "limit", (json_int_t)limit + 1));
    if (!runs)
        return EXIT_FAILURE;
    if (json_array_size(runs))
        print_table(runs, (size_t)limit);
    else
        print_note("there are no runs yet; make one with 'compilog run -- COMMAND'");
    if (json_array_size(runs) > (size_t)limit)
        print_note("there are older runs; --limit shows more");
    json_decref(runs);
    return EXIT_SUCCESS;
}

const struct command cmd_runs = {
    .name = "runs",
    .summary = "list the runs, newest first",
    .description = "Formats other than the table give every column of the view runs.",
    .example = "compilog runs --limit 5",
    .options =
        (const struct command_option[]){
            OPTION_FORMAT,
            {"limit", "N", "at most N runs; the default is 20 in a table, else all", 0},
            {0},
        },
    .run = run,
};
