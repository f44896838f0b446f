/* shapes.c: reads the columns of the d_* tables from the schema. */
#include "daemon/derive/shapes.h"

#include "daemon/base/memory.h"

static struct shape *table_get(struct shapes *shapes, const char *name, int indexes)
{
    if (!shapes->count || strcmp(shapes->tables[shapes->count - 1].name, name) != 0) {
        shapes->tables =
            memory_require(reallocarray(shapes->tables, shapes->count + 1, sizeof *shapes->tables));
        shapes->tables[shapes->count++] =
            (struct shape){.name = memory_require(strdup(name)),
                           .indexes = indexes,
                           .run_column = -1,
                           .lists_uses = sqlite3_strglob("*_uses", name) == 0};
    }
    return &shapes->tables[shapes->count - 1];
}

static void column_add(struct shapes *shapes, sqlite3_stmt *row)
{
    struct shape *table =
        table_get(shapes, (const char *)sqlite3_column_text(row, 0), sqlite3_column_int(row, 3));
    const char *name = (const char *)sqlite3_column_text(row, 1);
    if (strcmp(name, "run_id") == 0)
        table->run_column = table->count;
    table->columns = memory_require(
        reallocarray(table->columns, (size_t)table->count + 1, sizeof *table->columns));
    table->columns[table->count++] = (struct shape_column){
        memory_require(strdup(name)), sqlite3_column_int(row, 2), sqlite3_column_int(row, 4)};
}

void shapes_load(struct shapes *shapes, struct db *db)
{
    if (shapes->count)
        return;
    sqlite3_stmt *row = db_query(db, "shape_columns", "");
    while (db_row(db, row))
        column_add(shapes, row);
    if (db->error)
        shapes_free(shapes);
}

void shapes_free(struct shapes *shapes)
{
    for (size_t i = 0; i < shapes->count; i++) {
        struct shape *table = &shapes->tables[i];
        while (table->count)
            free(table->columns[--table->count].name);
        free(table->columns);
        free(table->name);
    }
    free(shapes->tables);
    *shapes = (struct shapes){0};
}

const struct shape *shapes_find(const struct shapes *shapes, const char *schema, const char *table)
{
    if (table[0] != 'd' || strcmp(schema, "main") != 0)
        return NULL;
    for (size_t i = 0; i < shapes->count; i++) {
        const char *name = shapes->tables[i].name;
        if (name[1] == table[1] && name[2] == table[2] && strcmp(name, table) == 0)
            return &shapes->tables[i];
    }
    return NULL;
}
