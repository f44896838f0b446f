/*
 * replay.c: an update is written as a delete and an insert, of whole rows by their primary key.
 * Retention goes on meanwhile, so a row may be gone, and one of a removed run is not inserted.
 */
#include "daemon/derive/replay.h"

#include "daemon/base/memory.h"

#include <inttypes.h>
#include <math.h>

static void hex_write(struct buf *out, const unsigned char *bytes, size_t len)
{
    static const char digits[] = "0123456789abcdef";
    buf_puts(out, "x'");
    for (size_t i = 0; i < len; i++)
        buf_append(out, (char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 2);
    buf_putc(out, '\'');
}

static void formatted_write(struct buf *out, char *text)
{
    buf_puts(out, memory_require(text));
    sqlite3_free(text);
}

static void text_write(struct buf *out, sqlite3_value *value)
{
    const unsigned char *text = memory_require((void *)sqlite3_value_text(value));
    size_t len = (size_t)sqlite3_value_bytes(value);
    if (!memchr(text, '\0', len)) {
        formatted_write(out, sqlite3_mprintf("%Q", text));
        return;
    }
    buf_puts(out, "CAST(");
    hex_write(out, text, len);
    buf_puts(out, " AS TEXT)");
}

static void value_write(struct buf *out, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        buf_puts(out, "NULL");
    } else if (type == SQLITE_INTEGER) {
        buf_printf(out, "%lld", sqlite3_value_int64(value));
    } else if (type == SQLITE_FLOAT) {
        double number = sqlite3_value_double(value);
        if (isinf(number))
            buf_puts(out, number < 0 ? "-9e999" : "9e999");
        else
            buf_printf(out, "%.17e", number);
    } else if (type == SQLITE_TEXT) {
        text_write(out, value);
    } else {
        const unsigned char *bytes = sqlite3_value_blob(value);
        hex_write(out, bytes, (size_t)sqlite3_value_bytes(value));
    }
}

static sqlite3_value *value_get(sqlite3 *handle, row_reader *read, int column)
{
    sqlite3_value *value = NULL;
    read(handle, column, &value);
    return memory_require(value);
}

static void delete_write(struct buf *out, sqlite3 *handle, const struct shape *table)
{
    const char *joint = "WHERE";
    buf_printf(out, "DELETE FROM \"%s\"", table->name);
    for (int i = 0; i < table->count; i++) {
        if (!table->columns[i].is_key)
            continue;
        buf_printf(out, " %s \"%s\" IS ", joint, table->columns[i].name);
        value_write(out, value_get(handle, sqlite3_preupdate_old, i));
        joint = "AND";
    }
    buf_puts(out, ";\n");
}

static bool row_fits(sqlite3 *handle, const struct shape *table)
{
    int64_t bytes = 0;
    for (int i = 0; i < table->count; i++) {
        sqlite3_value *value = value_get(handle, sqlite3_preupdate_new, i);
        if (sqlite3_value_type(value) >= SQLITE_TEXT)
            bytes += sqlite3_value_bytes(value);
    }
    return bytes <= JOB_ROW_BYTES;
}

static void insert_write(struct buf *out, sqlite3 *handle, const struct shape *table)
{
    buf_printf(out, "REPLACE INTO \"%s\" SELECT", table->name);
    for (int i = 0; i < table->count; i++) {
        buf_putc(out, i ? ',' : ' ');
        value_write(out, value_get(handle, sqlite3_preupdate_new, i));
    }
    if (table->run_column >= 0) {
        buf_puts(out, " FROM raw_runs WHERE key NOT NULL AND id = ");
        value_write(out, value_get(handle, sqlite3_preupdate_new, table->run_column));
    }
    buf_puts(out, ";\n");
}

bool replay_write(struct buf *out, sqlite3 *handle, const struct shape *table, int operation)
{
    if (operation != SQLITE_DELETE && !row_fits(handle, table))
        return false;
    if (operation != SQLITE_INSERT)
        delete_write(out, handle, table);
    if (operation != SQLITE_DELETE)
        insert_write(out, handle, table);
    return true;
}

void replay_write_mark(struct buf *out, const struct job *job, int64_t work)
{
    buf_printf(out, "UPDATE raw_meta SET value = value + %" PRId64 " WHERE name = 'derive_work';",
               work);
    buf_printf(out, "REPLACE INTO raw_meta VALUES ('%s', %" PRId64 "), ('pieces_whole', 0);",
               job_mark_name(job), job->mark);
}
