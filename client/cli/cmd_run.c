/* cmd_run.c: compilog run. No failure of the collector keeps the command from running. */
#include "client/cli/child.h"
#include "client/cli/command.h"
#include "client/cli/run_context.h"
#include "client/lib/stream.h"
#include "common/clock.h"
#include "common/print.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The most that a collector delays the command's start, and its end. */
#define START_PATIENCE_US (3 * US_PER_SECOND)
#define SYNC_PATIENCE_US (5 * US_PER_SECOND)

enum {
    SUMMARY_TIMEOUT_MS = 2000
};

static int read_labels(const struct invocation *call, struct buf *json)
{
    json_t *labels = json_object();
    int status = 0;
    const char *label;
    for (int i = 0; !status && (label = option_nth(call, "label", i)); i++) {
        json_t *clean = query_string(label);
        const char *text = json_string_value(clean);
        char *key = strndup(text, strcspn(text, "="));
        if (key && *key && text[strlen(key)])
            json_object_set_new(labels, key, json_string(text + strlen(key) + 1));
        else
            status = command_usage_error(call, "--label takes KEY=VALUE, not '%s'", label);
        free(key);
        json_decref(clean);
    }
    output_put_json(json, labels);
    json_decref(labels);
    if (!status && json->len > SHIM_LABELS_MAX_BYTES)
        return command_usage_error(call, "the labels exceed %d bytes", SHIM_LABELS_MAX_BYTES);
    return status;
}

static bool await_collector(const struct collector *collector)
{
    struct buf why = {0};
    int64_t deadline_us = clock_steady_us() + START_PATIENCE_US;
    int fd = collector_connect(collector, COLLECTOR_INGEST, deadline_us, &why);
    if (fd >= 0)
        close(fd);
    else
        print_note_lines(buf_text(&why));
    buf_free(&why);
    return fd >= 0;
}

/* The stream that marks the run's start and end, or NULL if records have nowhere to go. */
static compilog_stream *supervise(struct invocation *call, const char *key, const char *labels)
{
    bool running = await_collector(call->collector);
    struct buf command = {0};
    for (char **word = call->operands; *word; word++) {
        buf_puts(&command, command.len ? " " : "");
        buf_put_shell_word(&command, *word);
    }
    struct buf commit = {0};
    run_context_commit(&commit);
    /* A run with no name is called by its key, which suits a key that the user chose. */
    const char *name = option_value(call, "name");
    if (!name && !job_getenv("COMPILOG_RUN"))
        name = run_context_name(call->operands);

    struct shim_options options = {
        .socket_path = call->collector->ingest_path,
        .spool_path = call->collector->spool_path,
        .run = key,
        .name = name,
        .command = buf_text(&command),
        .git_commit = commit.len ? commit.data : NULL,
        .labels = labels,
        .supervisor = true,
    };
    compilog_stream *stream = NULL;
    if (shim_open(&options, &stream) < 0 || !(shim_is_reachable(stream) || running)) {
        print_note("running the command all the same, but nothing will be collected");
        compilog_close(stream);
        stream = NULL;
    } else if (!running) {
        print_note("running the command all the same; its records wait in the spool");
    }
    buf_free(&commit);
    buf_free(&command);
    return stream;
}

static void put_counted(struct buf *out, const char *before, int64_t count, const char *one,
                        const char *many)
{
    buf_printf(out, "%s%s %s", before, text_count(count).text, count == 1 ? one : many);
}

static void put_totals(struct buf *out, json_t *run)
{
    buf_printf(out, "run %" PRId64 " (", row_integer(run, "id"));
    text_put_clipped(out, row_text(run, "name"), 40);
    put_counted(out, "): ", row_integer(run, "event_count"), "record", "records");
    put_counted(out, " from ", row_integer(run, "processes"), "process", "processes");
    if (row_integer(run, "compiles"))
        put_counted(out, ", ", row_integer(run, "compiles"), "compile", "compiles");
    if (row_integer(run, "failed_compiles"))
        buf_printf(out, " (%s failed)", text_count(row_integer(run, "failed_compiles")).text);
    if (row_integer(run, "rejects"))
        put_counted(out, "\n", row_integer(run, "rejects"), "record was refused: see rejects.",
                    "records were refused: see rejects.");
    if (row_integer(run, "lost"))
        put_counted(out, "\n", row_integer(run, "lost"), "record is missing: see losses.",
                    "records are missing: see losses.");
}

static void put_next_steps(struct buf *out, const struct invocation *call, json_t *run)
{
    if (!row_integer(run, "event_count")) {
        int64_t code = row_integer(run, "exit_code");
        if (code == EXIT_CANNOT_RUN || code == EXIT_NOT_FOUND)
            return;
        buf_puts(out, "\nPython reports when it runs torch.compile. For C and C++, put compilog-cc"
                      "\nbefore the compiler: make CC='compilog-cc gcc'");
        return;
    }
    struct buf program = {0};
    command_put_program(call, &program);
    int64_t id = row_integer(run, "id");
    buf_puts(out, "\nNext: ");
    if (row_integer(run, "compiles"))
        buf_printf(out, "%s report %" PRId64 "\n  or: ", buf_text(&program), id);
    buf_printf(out,
               "%s sql 'SELECT kind, count(*) FROM events WHERE run_id = %" PRId64 " GROUP BY 1'",
               buf_text(&program), id);
    buf_free(&program);
}

static void summarise(struct invocation *call, const char *key)
{
    struct buf text = {0};
    if (collector_sync(call->collector, clock_steady_us() + SYNC_PATIENCE_US, &text) < 0) {
        buf_puts(&text, "\nRecords may still be on their way; 'compilog sync' waits for them.");
    } else {
        query_set_timeout(command_session(call), SUMMARY_TIMEOUT_MS);
        json_t *params = json_pack("{s:s, s:I}", "key", key, "uid", (json_int_t)geteuid());
        json_t *rows = query_rows(call->session, query_text("cli/run_summary.sql"), params);
        if (json_array_size(rows)) {
            put_totals(&text, json_array_get(rows, 0));
            put_next_steps(&text, call, json_array_get(rows, 0));
        } else {
            buf_printf(&text, "the run is stored, but its summary cannot be read\n%s",
                       query_error(call->session));
        }
        json_decref(rows);
    }
    print_note_lines(buf_text(&text));
    buf_free(&text);
}

static int collect(struct invocation *call, const char *labels)
{
    struct buf key = {0};
    run_context_key(&key);
    compilog_stream *stream =
        command_collector(call) ? supervise(call, buf_text(&key), labels) : NULL;
    run_context_export(call->collector, buf_text(&key));
    if (option_given(call, "verbose-trace"))
        setenv("COMPILOG_VERBOSE_TRACE", "1", 1);
    if (option_given(call, "time-trace")) {
        setenv("COMPILOG_TIME_TRACE", "1", 1);
        print_note("--time-trace turns ccache off, since a cached compile leaves no trace");
    }

    int wait_status = child_run(call->operands);
    if (stream) {
        shim_close(stream, child_exit_code(wait_status));
        summarise(call, buf_text(&key));
    }
    buf_free(&key);
    return child_mirror(wait_status);
}

static int run(struct invocation *call)
{
    const char *name = option_value(call, "name");
    if (name && !*name)
        return command_usage_error(call, "--name is empty");

    struct buf labels = {0};
    int status = read_labels(call, &labels);
    if (!status)
        status = collect(call, buf_text(&labels));
    buf_free(&labels);
    return status;
}

const struct command cmd_run = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "run a command and collect its compiles",
    .description = "PyTorch programs report with no change to them. C and C++ compilers report\n"
                   "through compilog-cc. The exit status is the command's, and the command runs\n"
                   "even when no collector can be had. --time-trace turns ccache off.",
    .example = "compilog run -- python train.py\n"
               "compilog run --name nightly --label gpu=h100 -- make -j8 CC='compilog-cc gcc'",
    .options =
        (const struct command_option[]){
            {"name", "NAME", "the run's name; the default is the script or program", 0},
            {"label", "KEY=VALUE", "add to the run's labels; may be repeated", 0},
            {"verbose-trace", NULL, "also record each line and bytecode that Dynamo traces", 0},
            {"time-trace", NULL, "also record clang's phases and Inductor's C++ compiles", 0},
            {0},
        },
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .operand_ends_options = true,
    .run = run,
};
