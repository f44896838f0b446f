/* cmd_status.c: compilog status, for people, for scripts and for Prometheus. */
#include "client/cli/command.h"
#include "common/print.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    STATUS_TIMEOUT_MS = 10000
};

/* Prometheus names a counter NAME_total, and counts time in seconds. */
static const struct metric {
    const char *key;
    const char *name;
    const char *help;
} metrics[] = {
    {"uptime_us", "uptime_seconds", "Time since the collector started."},
    {"connections", "connections", "Open ingest connections."},
    {"queries", "queries", "Open query sessions."},
    {"records_per_second", "records_per_second", "The recent rate of storing."},
    {"socket_records", "socket_records_total", "Records that came by the socket."},
    {"socket_bytes", "socket_bytes_total", "Bytes that came by the socket."},
    {"spool_records", "spool_records_total", "Records that came by the spool."},
    {"spool_bytes", "spool_bytes_total", "Bytes that came by the spool."},
    {"stored_records", "stored_records_total", "Records committed."},
    {"rejects", "rejects_total", "Records refused."},
    {"losses", "losses_total", "Records known to be missing."},
    {"commits", "commits_total", "Transactions committed."},
    {"queue_bytes", "queue_bytes", "Bytes waiting for the writer."},
    {"spool_files", "spool_files", "Files in the spool."},
    {"spool_file_bytes", "spool_file_bytes", "Size of the files in the spool."},
    {"derive_lag", "derive_lag_events", "Stored events that the views do not show yet."},
    {"derive_failures", "derive_failures", "Events that a derive script could not read."},
    {"database_bytes", "database_bytes", "Size of the database."},
    {"wal_bytes", "wal_bytes", "Size of the write-ahead log."},
    {"retention_age_us", "retention_age_seconds", "Age limit of a run, or 0."},
    {"retention_bytes", "retention_bytes", "Size limit of the database, or 0."},
    {"retention_payload_age_us", "retention_payload_age_seconds", "Age limit of a payload, or 0."},
    {"removed_runs", "removed_runs_total", "Runs that retention or prune removed."},
    {"trimmed_records", "trimmed_records_total", "Old records that large runs gave up."},
    {"forward_lag", "forward_lag_events", "Events that are not forwarded yet."},
    {"forwarded_us", "forwarded_timestamp_seconds", "When events were last forwarded."},
};

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static void print_metric_head(const char *name, const char *help)
{
    printf("# HELP compilog_%s %s\n# TYPE compilog_%s %s\ncompilog_%s", name, help, name,
           ends_with(name, "_total") ? "counter" : "gauge", name);
}

static void print_prometheus(json_t *status)
{
    print_metric_head("build_info", "The collector's version.");
    print_line(stdout, STYLE_PLAIN, "{version=\"%s\"} 1", row_text(status, "version"));
    print_metric_head("problem", "1 while something stops or degrades storing.");
    printf(" %d\n", !row_is_null(status, "problem"));
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++) {
        json_t *value = json_object_get(status, metrics[i].key);
        if (!json_is_number(value))
            continue;
        print_metric_head(metrics[i].name, metrics[i].help);
        putchar(' ');
        if (ends_with(metrics[i].key, "_us"))
            puts(text_real(json_number_value(value) / 1e6).text);
        else
            output_json(stdout, value);
    }
}

static struct short_text count_of(json_t *status, const char *key)
{
    return text_count(row_integer(status, key));
}

static struct short_text size_of(json_t *status, const char *key)
{
    return text_size(row_integer(status, key));
}

static struct short_text limit_of(json_t *status, const char *key)
{
    int64_t limit = row_integer(status, key);
    if (!limit)
        return (struct short_text){"unlimited"};
    return ends_with(key, "_us") ? text_duration(limit) : text_size(limit);
}

static void print_label(const char *label)
{
    print_part(stdout, STYLE_BOLD, "%-11s", label);
}

static void print_flow(json_t *status)
{
    print_label("Clients");
    printf("%s sending, %s querying\n", count_of(status, "connections").text,
           count_of(status, "queries").text);
    print_label("Records");
    printf("%s stored, %s refused, %s lost since the start; now %s a second\n",
           count_of(status, "stored_records").text, count_of(status, "rejects").text,
           count_of(status, "losses").text, count_of(status, "records_per_second").text);
    print_label("Arrived");
    printf("%s (%s) by the socket, %s (%s) by the spool\n", count_of(status, "socket_records").text,
           size_of(status, "socket_bytes").text, count_of(status, "spool_records").text,
           size_of(status, "spool_bytes").text);
    print_label("Waiting");
    printf("%s in the queue, %s in the spool (files: %s)\n", size_of(status, "queue_bytes").text,
           size_of(status, "spool_file_bytes").text, count_of(status, "spool_files").text);
    print_label("Deriving");
    printf("%s behind, %s failed\n", count_of(status, "derive_lag").text,
           count_of(status, "derive_failures").text);
}

static void print_dropping(json_t *status)
{
    size_t index;
    json_t *run;
    json_array_foreach (json_object_get(status, "dropping"), index, run) {
        print_label(index ? "" : "Dropping");
        print_line(stdout, STYLE_PLAIN,
                   "the %s records of run %" PRId64 " (%s) of uid %" PRId64 "; %s trimmed so far",
                   row_text(run, "drops"), row_integer(run, "run_id"), row_text(run, "name"),
                   row_integer(run, "uid"), count_of(run, "trimmed_records").text);
    }
}

static void print_text(json_t *status)
{
    print_label("Collector");
    print_line(stdout, STYLE_PLAIN, "compilogd %s, pid %" PRId64 ", up %s",
               row_text(status, "version"), row_integer(status, "pid"),
               text_duration(row_integer(status, "uptime_us")).text);
    print_label("Health");
    if (row_is_null(status, "problem"))
        print_line(stdout, STYLE_GREEN, "ok");
    else
        print_line(stdout, STYLE_RED, "%s", row_text(status, "problem"));
    print_flow(status);
    print_label("Database");
    print_line(stdout, STYLE_PLAIN, "%s, %s, and %s of log", row_text(status, "database"),
               size_of(status, "database_bytes").text, size_of(status, "wal_bytes").text);
    print_label("Retention");
    printf("age %s, size %s", limit_of(status, "retention_age_us").text,
           limit_of(status, "retention_bytes").text);
    if (row_integer(status, "retention_payload_age_us"))
        printf(", payloads %s", limit_of(status, "retention_payload_age_us").text);
    printf("; runs removed: %s\n", count_of(status, "removed_runs").text);
    print_dropping(status);
    if (row_is_null(status, "forward_lag"))
        return;
    print_label("Forwarding");
    printf("%s behind", count_of(status, "forward_lag").text);
    if (!row_is_null(status, "forwarded_us"))
        printf(", last at %s", text_time(row_integer(status, "forwarded_us")).text);
    putchar('\n');
}

static void print_json(json_t *status)
{
    output_json(stdout, status);
}

static int run(struct invocation *call)
{
    static const char *const formats[] = {"text", "json", "prometheus", NULL};
    static void (*const printers[])(json_t *) = {print_text, print_json, print_prometheus};
    int format = 0;
    if (option_choice(call, "format", formats, &format))
        return EXIT_USAGE;
    if (!command_session(call))
        return EXIT_FAILURE;

    query_set_timeout(call->session, STATUS_TIMEOUT_MS);
    json_t *status = command_request(call, json_pack("{s:s}", "command", "status"));
    if (!status)
        return EXIT_FAILURE;
    printers[format](status);
    json_decref(status);
    return EXIT_SUCCESS;
}

const struct command cmd_status = {
    .name = "status",
    .summary = "show the collector's health, rates, sizes and limits",
    .example = "compilog status\ncompilog status --format prometheus",
    .options =
        (const struct command_option[]){
            {"format", "FORMAT", "text (the default), json or prometheus", 0},
            {0},
        },
    .run = run,
};
