/* cmd_export.c: compilog export. */
#include "client/cli/command.h"
#include "client/export/export.h"
#include "client/export/target.h"
#include "client/web/saved.h"
#include "common/print.h"

#include <stdlib.h>
#include <sys/stat.h>

static int export_html(const struct export_job *job)
{
    struct target target;
    int err = target_open(&target, job->path);
    if (err < 0)
        return err;
    return target_close(&target,
                        export_verify(job, saved_write(job->session, job->run_id, target.stream)));
}

#define FORMATS "html, torch-trace, chrome, otlp, sqlite or bundle"

static const char *const format_names[] = {"html",   "torch-trace", "chrome", "sqlite",
                                           "bundle", "otlp",        NULL};
static int (*const writers[])(const struct export_job *) = {
    export_html, export_torch_trace, export_chrome, export_sqlite, export_bundle, export_otlp};

/* An export replaces its file, which must not be the store that it is read from. */
static bool is_the_store(struct invocation *call, const char *path)
{
    struct stat target;
    struct stat store;
    if (stat(path, &target) < 0)
        return false;
    json_t *status = command_request(call, json_pack("{s:s}", "command", "status"));
    bool same = stat(row_text(status, "database"), &store) == 0 && store.st_dev == target.st_dev &&
                store.st_ino == target.st_ino;
    json_decref(status);
    return same;
}

static int run_export(struct invocation *call)
{
    int format = -1;
    const char *path = option_value(call, "output");
    if (option_choice(call, "format", format_names, &format) != 0)
        return EXIT_USAGE;
    if (format < 0)
        return command_usage_error(call, "--format is needed: " FORMATS);
    if (!path && writers[format] == export_otlp)
        path = "-";
    if (!path || !*path)
        return command_usage_error(call, "-o PATH is needed");

    json_t *run = command_run(call, call->operands[0]);
    if (!run)
        return EXIT_FAILURE;
    struct export_job job = {
        .session = command_session(call),
        .run_id = row_integer(run, "id"),
        .path = path,
    };
    int status = EXIT_FAILURE;
    if (is_the_store(call, path))
        print_failure("%s is the collector's own database", path);
    else if (export_run(job, writers[format]) == 0)
        status = EXIT_SUCCESS;
    json_decref(run);
    return status;
}

const struct command cmd_export = {
    .name = "export",
    .operands = "[RUN]",
    .summary = "write a run as a web page, trace files, a timeline, a database or a bundle",
    .description =
        "html         the run's web page in one file, which opens with no collector\n"
        "torch-trace  a directory with a TORCH_TRACE file for each process, for tlparse\n"
        "chrome       one timeline with a track for each rank, for Perfetto\n"
        "otlp         one OpenTelemetry trace in JSON, on standard output without -o\n"
        "sqlite       a database with the rows of every view, and every value whole\n"
        "bundle       the raw records, compressed, for compilog import elsewhere\n"
        "Traces hold source code, and so do all of these.",
    .example = "compilog export --format html -o report.html\n"
               "compilog export nightly --format chrome -o nightly.json\n"
               "compilog export --format bundle -o - | ssh login compilog import -",
    .options =
        (const struct command_option[]){
            {"format", "FORMAT", FORMATS, 0},
            {"output", "PATH", "where to write; - is standard output", 'o'},
            {0},
        },
    .max_operands = 1,
    .run = run_export,
};
