/* native_report.c: builds the answer to where a native build spent its time and memory. */
#include "client/answer/native/native.h"
#include "client/answer/native/native_schedule.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT_CHAINS = 6
};

/* Each query's name is also its key in the report. */
static const char *const lists[] = {
    "producers/native/queries/failures",      "producers/native/queries/units",
    "producers/native/queries/memory",        "producers/native/queries/headers",
    "producers/native/queries/own_headers",   "producers/native/queries/templates",
    "producers/native/queries/template_sets", "producers/native/queries/functions",
    "producers/native/queries/function_sets", "producers/native/queries/passes",
    "producers/native/queries/warnings",
};

static json_t *limited(json_t *run, int limit)
{
    return json_pack("{s:O, s:i}", "run", row_value(run, "id"), "limit", limit);
}

static void add_chains(struct asker *asker, json_t *run, json_t *headers)
{
    json_t *files = json_array();
    json_t *by_file = json_object();
    json_t *row = NULL;
    size_t i = 0;
    json_array_foreach (headers, i, row) {
        json_array_append(files, json_object_get(row, "file"));
        json_object_set_new(row, "chains", json_array());
        json_object_set(by_file, row_text(row, "file"), json_object_get(row, "chains"));
    }
    char *list = memory_check(json_dumps(files, 0));
    json_t *params = limited(run, KEPT_CHAINS);
    json_object_set_new(params, "files", json_string(list));
    json_t *chains = ask_rows(asker, "producers/native/queries/chains", params);
    json_array_foreach (chains, i, row) {
        json_array_append(json_object_get(by_file, row_text(row, "file")), row);
        json_object_del(row, "file");
    }
    free(list);
    json_decref(chains);
    json_decref(by_file);
    json_decref(files);
}

json_t *native_summary(struct asker *asker, json_t *run)
{
    json_t *summary = ask_row(asker, "producers/native/queries/summary", params_for_run(run));
    return summary ? summary : json_null();
}

json_t *native_report(struct asker *asker, json_t *run)
{
    json_t *summary = native_summary(asker, run);
    if (json_is_null(summary))
        return summary;
    json_t *report = json_pack("{s:o}", "summary", summary);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        json_object_set_new(report, strrchr(lists[i], '/') + 1,
                            ask_rows(asker, lists[i], limited(run, NATIVE_KEPT_ROWS)));
    add_chains(asker, run, json_object_get(report, "headers"));
    json_t *steps = ask_rows(asker, "producers/native/queries/schedule", params_for_run(run));
    json_object_set_new(report, "schedule", native_schedule(steps));
    json_decref(steps);
    return report;
}
