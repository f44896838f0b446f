/* section.c: see section.h. */
#include "client/answer/section.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LISTS = 64
};

static json_t *columns_parse(const char *spec)
{
    json_t *columns = json_array();
    while (*spec) {
        char key[64];
        char type[16];
        int used = 0;
        if (sscanf(spec, " %63s %15[a-z]%n", key, type, &used) != 2)
            abort();
        spec += used + strspn(spec + used, " ");
        size_t len = strcspn(spec, ",");
        json_array_append_new(
            columns, json_pack("{s:s, s:s, s:s%}", "key", key, "type", type, "label", spec, len));
        spec += len + (spec[len] == ',');
    }
    return columns;
}

/* A query's column _X is for the section alone, where it is X. */
static void cell_copy(json_t *cells, const json_t *row, const char *key)
{
    char own[72] = "_";
    strncat(own, key, sizeof own - 2);
    const char *from = json_object_get(row, own) ? own : key;
    if (!row_is_null(row, from))
        json_object_set(cells, key, row_value(row, from));
}

static json_t *cells_of(const json_t *row, const json_t *columns)
{
    static const char *const of_any_row[] = {"tone",         "depth",          "folded",
                                             "sections",     "compile_row_id", "event_id",
                                             "old_event_id", "kind",           "brief"};
    json_t *cells = json_object();
    for (size_t i = 0; i < sizeof of_any_row / sizeof *of_any_row; i++)
        cell_copy(cells, row, of_any_row[i]);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        cell_copy(cells, row, row_text(column, "key"));
        if (row_is(column, "type", "place") || row_is(column, "type", "frame"))
            cell_copy(cells, row, "line");
        if (row_is(column, "type", "frame"))
            cell_copy(cells, row, "function");
        if (row_is(column, "type", "change"))
            cell_copy(cells, row, "new_us");
    }
    return cells;
}

void section_add_new(json_t *holder, struct section section, json_t *rows)
{
    /* Each row makes way for its cells, so a long list is not held twice. */
    json_t *copies = json_copy(rows);
    json_decref(rows);
    size_t count = json_array_size(copies);
    if (!count) {
        json_decref(copies);
        return;
    }
    json_t *columns = columns_parse(section.columns);
    for (size_t i = 0; i < count; i++) {
        json_t *cells = cells_of(json_array_get(copies, i), columns);
        /* A line that says "and 1 more" saves nothing. */
        if (section.shown && i >= section.shown && count > section.shown + 1)
            json_object_set_new(cells, "folded", json_true());
        json_array_set_new(copies, i, cells);
    }
    if (!json_object_get(holder, "sections"))
        json_object_set_new(holder, "sections", json_array());
    json_array_append_new(
        json_object_get(holder, "sections"),
        json_pack("{s:s?, s:o, s:o}", "title", section.title, "columns", columns, "rows", copies));
}

void section_add(json_t *holder, struct section section, const json_t *rows)
{
    section_add_new(holder, section, json_incref((json_t *)rows));
}

void section_say(json_t *holder, const char *type, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *rows = json_pack("[{s:o?}]", "text", json_vsprintf(format, args));
    va_end(args);
    char *columns = memory_format("text %s", type);
    section_add_new(holder, (struct section){.columns = columns}, rows);
    free(columns);
}

/* What follows "-- NAME: " in a file's header, as a new string, or NULL. */
static char *header_value(const struct embedded_file *file, const char *name)
{
    char *marker = memory_format("\n-- %s: ", name);
    const char *found = strstr(file->text, marker);
    const char *value = found ? found + strlen(marker) : NULL;
    free(marker);
    return value ? memory_format("%.*s", (int)strcspn(value, "\n"), value) : NULL;
}

static void list_lay_out(json_t *holder, const struct embedded_file *file, const json_t *rows)
{
    char *title = header_value(file, "title");
    char *columns = header_value(file, "columns");
    char *shown = header_value(file, "shown");
    size_t position = json_array_size(row_value(holder, "sections"));
    if (columns)
        section_add(holder, (struct section){title, columns, shown ? strtoul(shown, NULL, 10) : 0},
                    rows);
    if (strstr(file->text, "\n-- minor: yes\n"))
        json_object_set_new(json_array_get(row_value(holder, "sections"), position), "minor",
                            json_true());
    char *chart = header_value(file, "chart");
    if (chart)
        json_object_set_new(json_array_get(row_value(holder, "sections"), position), "chart",
                            json_string(chart));
    free(chart);
    free(title);
    free(columns);
    free(shown);
}

void section_add_lists(struct asker *asker, json_t *holder, json_t *lists, const char *folder,
                       json_t *params)
{
    const struct embedded_file *files[MAX_LISTS];
    size_t count = embedded_list(client_sql, folder, files, MAX_LISTS);
    for (size_t i = 0; i < count; i++) {
        json_t *rows = ask_file(asker, files[i], json_incref(params));
        list_lay_out(holder, files[i], rows);
        char *key = header_value(files[i], "key");
        if (key)
            json_object_set(lists, key, rows_without_layout(rows));
        free(key);
        json_decref(rows);
    }
    json_decref(params);
}
