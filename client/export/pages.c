/* pages.c: reads a run's rows through the query socket, a page at a time. */
#include "client/export/export.h"

#include "common/memory.h"
#include "common/print.h"

#include <errno.h>

enum {
    PAGE_ROWS = 5000
};

struct reader {
    export_row_fn *take;
    void *context;
    json_t *names;
    json_t *row;
    int64_t count;
    int64_t last_id;
    bool stopped; /* by `take` */
};

static int take_columns(void *context, json_t *names)
{
    ((struct reader *)context)->names = json_incref(names);
    return 0;
}

static int take_row(void *context, json_t *values)
{
    struct reader *reader = context;
    for (size_t i = 0; i < json_array_size(reader->names); i++)
        if (json_object_set(reader->row, json_string_value(json_array_get(reader->names, i)),
                            json_array_get(values, i)) < 0)
            return -ENOMEM;
    reader->count++;
    reader->last_id = row_integer(reader->row, "id");
    reader->stopped = reader->take(reader->context, reader->row) != 0;
    return reader->stopped ? -ECANCELED : 0;
}

static int read_rows(const struct export_job *job, const char *sql, json_t *params,
                     struct reader *reader)
{
    struct query_sink sink = {take_columns, take_row, reader};
    reader->count = 0;
    reader->names = NULL;
    reader->row = memory_check(json_object());
    int err = query_stream(job->session, sql, memory_check(params), &sink);
    json_decref(reader->names);
    json_decref(reader->row);
    return err;
}

static int explain(const struct export_job *job, const struct reader *reader, int err)
{
    if (err < 0 && !reader->stopped)
        print_note_lines(query_error(job->session));
    return err;
}

int export_rows(const struct export_job *job, const char *sql, json_t *params, export_row_fn *take,
                void *context)
{
    struct reader reader = {.take = take, .context = context};
    return explain(job, &reader, read_rows(job, sql, params, &reader));
}

int export_pages(const struct export_job *job, const char *sql, export_row_fn *take, void *context)
{
    struct reader reader = {.take = take, .context = context};
    for (;;) {
        json_t *params = json_pack("{s:I, s:I, s:i}", "run", (json_int_t)job->run_id, "after",
                                   (json_int_t)reader.last_id, "limit", PAGE_ROWS);
        int err = read_rows(job, sql, params, &reader);
        /* A page of large rows, or a slow reader of our output, can still meet the deadline. */
        bool cut_off = err < 0 && !reader.stopped && reader.count > 0;
        if (!cut_off && (err < 0 || reader.count < PAGE_ROWS))
            return explain(job, &reader, err);
    }
}

ptrdiff_t export_process_index(const struct export_job *job, int64_t process_id)
{
    size_t low = 0;
    size_t high = json_array_size(job->processes);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int64_t id = row_integer(json_array_get(job->processes, middle), "id");
        if (id == process_id)
            return (ptrdiff_t)middle;
        if (id < process_id)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

static int hex_value(char digit)
{
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

bool export_bytes(const json_t *value, struct buf *out)
{
    const char *hex = json_string_value(json_object_get(value, "blob"));
    buf_clear(out);
    buf_reserve(out, 0);
    if (json_is_string(value))
        buf_append(out, json_string_value(value), json_string_length(value));
    for (; hex && hex[0] && hex[1]; hex += 2)
        buf_putc(out, (char)(hex_value(hex[0]) * 16 + hex_value(hex[1])));
    memory_check(out->failed ? NULL : out->data);
    return hex || json_is_string(value);
}
