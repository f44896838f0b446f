/* cmd_env.c: compilog env. */
#include "client/cli/collect.h"
#include "client/cli/run_context.h"
#include "client/lib/job.h"

#include <stdlib.h>

static void print_exports(json_t *variables)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value) {
        struct buf word = {0};
        buf_put_shell_word(&word, json_string_value(value));
        printf("export %s=%s\n", name, buf_text(&word));
        buf_free(&word);
    }
}

/* A run with no supervisor is called by its key, so a new key starts with the name. */
static void put_key(struct buf *key, const char *name)
{
    if (job_run_key(key))
        return;
    struct buf text = {0};
    buf_printf(&text, "%s%s", name ? name : "", name ? "-" : "");
    run_context_new_key(&text);
    job_put_key(key, buf_text(&text));
    buf_free(&text);
}

static int run(struct invocation *call)
{
    static const char *const formats[] = {"shell", "json", NULL};
    static const char *const names[] = {"COMPILOG_DIR", "COMPILOG_SOCKET", "COMPILOG_SPOOL",
                                        "COMPILOG_RUN"};
    int as_json = 0;
    if (option_choice(call, "format", formats, &as_json))
        return EXIT_USAGE;
    if (!command_collector(call) || !collect_await(call->collector))
        return EXIT_FAILURE;

    struct buf key = {0};
    put_key(&key, option_value(call, "name"));
    run_context_export(call->collector, buf_text(&key));
    json_t *variables = json_object();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (getenv(names[i]))
            json_object_set_new(variables, names[i], query_string(getenv(names[i])));
    if (as_json)
        output_json(stdout, variables);
    else
        print_exports(variables);
    json_decref(variables);
    buf_free(&key);
    return EXIT_SUCCESS;
}

const struct command cmd_env = {
    .name = "env",
    .summary = "print the variables that make programs report to one new run",
    .description =
        "For programs that report by themselves: compilog-cc, and a Python that has the\n"
        "wheel. Starts the collector. Within a job or a run, that run is kept.",
    .example = "eval \"$(compilog env --name today)\"",
    .options =
        (const struct command_option[]){
            {"name", "NAME", "how the run's name begins", 0},
            {"format", "FORMAT", "shell (the default) or json", 0},
            {0},
        },
    .run = run,
};
