/* missing_ranks.c: see missing_ranks.h. A user who may not query is told nothing. */
#include "client/cli/missing_ranks.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static void tell(struct invocation *call, const char *key)
{
    json_t *params = json_pack("{s:s, s:I}", "key", key, "uid", (json_int_t)geteuid());
    json_t *rows = query_rows(command_session(call), query_text("cli/missing_ranks.sql"), params);
    const json_t *run = json_array_get(rows, 0);
    if (run)
        print_note("run %" PRId64 " (%s): %s", row_integer(run, "id"), row_text(run, "name"),
                   row_text(run, "text"));
    json_decref(rows);
}

void missing_ranks_tell(struct invocation *call, const struct buf *keys)
{
    json_t *told = json_object();
    for (size_t at = 0; at < keys->len; at += strlen(keys->data + at) + 1) {
        if (!json_object_get(told, keys->data + at))
            tell(call, keys->data + at);
        json_object_set_new(told, keys->data + at, json_true());
    }
    json_decref(told);
}
