/* ask.c: see ask.h. */
#include "client/answer/ask.h"

#include "client/link/line.h"
#include "common/memory.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define JSON_SUFFIX "_json"

enum {
    /* From this size on, a query takes longer than the start of a worker. */
    LARGE_RUN_EVENTS = 2000
};

static void rows_parse_json_columns(json_t *rows)
{
    json_t *first = json_copy(json_array_get(rows, 0));
    const char *column;
    json_t *value;
    json_object_foreach (first, column, value) {
        const char *suffix = strrchr(column, '_');
        if (!suffix || strcmp(suffix, JSON_SUFFIX) != 0)
            continue;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            json_t *text = json_object_get(row, column);
            json_t *parsed = json_is_string(text)
                                 ? line_parse(json_string_value(text), json_string_length(text))
                                 : NULL;
            json_object_setn_new(row, column, (size_t)(suffix - column),
                                 parsed ? parsed : json_null());
            json_object_del(row, column);
        }
    }
    json_decref(first);
}

json_t *ask_file(struct asker *asker, const struct embedded_file *file, json_t *params)
{
    if (asker->failed) {
        json_decref(params);
        return json_array();
    }
    json_t *rows = query_rows(asker->session, file->text, params);
    asker->failed = !rows;
    rows_parse_json_columns(rows);
    return rows ? rows : json_array();
}

static const struct embedded_file *file_named(const char *name)
{
    char *path = memory_format("reports/%s.sql", name);
    const struct embedded_file *file = embedded_find(client_sql, path);
    if (!file)
        file = embedded_find(client_sql, path + strlen("reports/"));
    free(path);
    assert(file);
    return file;
}

json_t *ask_rows(struct asker *asker, const char *name, json_t *params)
{
    return ask_file(asker, file_named(name), params);
}

json_t *ask_folder(struct asker *asker, const char *folder, json_t *params)
{
    json_t *all = json_array();
    for (const struct embedded_file *file = client_sql; file->path; file++) {
        json_t *rows =
            embedded_is_in(file, folder) ? ask_file(asker, file, json_incref(params)) : NULL;
        json_array_extend(all, rows);
        json_decref(rows);
    }
    json_decref(params);
    return all;
}

/* While deriving lags, the gaps must be read first, to say how much the rest may lack. */
bool ask_is_worth_ahead(const struct asker *asker, const json_t *run)
{
    return asker->caught_up && row_integer(run, "event_count") >= LARGE_RUN_EVENTS;
}

void ask_ahead(struct asker *asker, const char *name, json_t *params)
{
    query_ahead(asker->session, file_named(name)->text, params);
}

json_t *rows_without_layout(json_t *rows)
{
    const char *column;
    json_t *value;
    void *spare;
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_foreach_safe (json_array_get(rows, i), spare, column, value)
            if (*column == '_')
                json_object_del(json_array_get(rows, i), column);
    return rows;
}

json_t *ask_row(struct asker *asker, const char *name, json_t *params)
{
    json_t *rows = ask_rows(asker, name, params);
    json_t *row = json_incref(json_array_get(rows, 0));
    json_decref(rows);
    return row;
}

json_t *ask_finish(const struct asker *asker, json_t *answer)
{
    query_forget_ahead(asker->session);
    if (!asker->failed)
        return answer;
    json_decref(answer);
    return NULL;
}

json_t *params_for_run(const json_t *run)
{
    return json_pack("{s:O}", "run", row_value(run, "id"));
}

json_t *row_value(const json_t *row, const char *column)
{
    json_t *value = json_object_get(row, column);
    return value ? value : json_null();
}

bool row_is(const json_t *row, const char *column, const char *text)
{
    return strcmp(row_text(row, column), text) == 0;
}

json_t *row_pick(const json_t *row, ...)
{
    json_t *picked = json_object();
    va_list columns;
    va_start(columns, row);
    for (const char *column; (column = va_arg(columns, const char *));)
        json_object_set(picked, column, row_value(row, column));
    va_end(columns);
    return picked;
}

struct id_name name_of_id(const json_t *id)
{
    struct id_name name;
    char *letter = name.text;
    for (uint64_t rest = (uint64_t)json_integer_value(id); rest; rest >>= 4)
        *letter++ = (char)('a' + (rest & 15));
    *letter = '\0';
    return name;
}

json_t *run_heading(const json_t *run)
{
    if (!run)
        return json_null();
    return row_pick(run, "id", "name", "command", "started_us", "ended_us", "exit_code",
                    "event_count", NULL);
}

struct sorted_row {
    json_t *row;
    size_t index;
    int (*compare)(const json_t *, const json_t *);
};

static int compare_stably(const void *left, const void *right)
{
    const struct sorted_row *a = left;
    const struct sorted_row *b = right;
    int order = a->compare(a->row, b->row);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void rows_sort(json_t *rows, int (*compare)(const json_t *, const json_t *))
{
    size_t count = json_array_size(rows);
    struct sorted_row *sorted = memory_zeroed(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct sorted_row){json_incref(json_array_get(rows, i)), i, compare};
    qsort(sorted, count, sizeof *sorted, compare_stably);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, sorted[i].row);
    free(sorted);
}

int64_t rows_sum(const json_t *rows, const char *column)
{
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (__builtin_add_overflow(sum, row_integer(json_array_get(rows, i), column), &sum))
            return INT64_MAX;
    return sum;
}
