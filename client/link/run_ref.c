/* run_ref.c: finds the run that a RUN argument means, or the names that were probably meant. */
#include "client/link/run_ref.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    SUGGESTIONS = 5,
    NEAR_EDITS = 3
};

static size_t remoteness(const char *ref, const char *name)
{
    return strcasestr(name, ref) ? 0 : text_distance(ref, name);
}

static void put_suggestion(struct buf *why, json_t *run)
{
    buf_printf(why, "\n  %" PRId64 "  ", row_integer(run, "id"));
    text_put_clipped(why, row_text(run, "name"), 70);
}

/* `runs` has the newest run of each name, newest first. */
static void suggest(json_t *runs, const char *ref, struct buf *why)
{
    size_t listed = 0;
    size_t index;
    json_t *run;
    for (size_t edits = 0; edits <= NEAR_EDITS && edits * 2 < strlen(ref); edits++) {
        json_array_foreach (runs, index, run) {
            if (listed == SUGGESTIONS || remoteness(ref, row_text(run, "name")) != edits)
                continue;
            buf_puts(why, listed++ ? "" : "\nNear names:");
            put_suggestion(why, run);
        }
    }
    for (index = 0; !listed && index < SUGGESTIONS && index < json_array_size(runs); index++) {
        buf_puts(why, index ? "" : "\nThe newest:");
        put_suggestion(why, json_array_get(runs, index));
    }
}

static void explain_absence(struct query_session *session, const char *ref, struct buf *why)
{
    if (!ref) {
        buf_puts(why, "there are no runs yet\n"
                      "Make one with 'compilog run -- COMMAND' or 'compilog import PATH'.");
        return;
    }
    buf_puts(why, "no run has the id or name '");
    text_put_safe(why, ref, strlen(ref));
    buf_putc(why, '\'');
    json_t *runs = query_rows(session, query_text("cli/run_names.sql"), NULL);
    suggest(runs, ref, why);
    json_decref(runs);
}

json_t *run_find(struct query_session *session, const char *ref, struct buf *why)
{
    int64_t id = 0;
    if (ref)
        text_parse_integer(ref, &id);
    json_t *params = json_pack("{s:o?, s:I, s:I}", "ref", ref ? query_string(ref) : NULL, "id",
                               (json_int_t)id, "uid", (json_int_t)geteuid());
    json_t *rows = query_rows(session, query_text("cli/find_run.sql"), params);
    json_t *run = json_incref(json_array_get(rows, 0));
    if (!rows)
        buf_puts(why, query_error(session));
    else if (!run)
        explain_absence(session, ref, why);
    json_decref(rows);
    return run;
}
