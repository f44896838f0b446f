/*
 * linear.c: stands in for those of SQLite's functions whose time is the product of two arguments'
 * lengths. Both may be a client's text, and SQLite cannot interrupt a call. The results are the
 * same.
 */
#include "daemon/base/functions/linear.h"

#include "daemon/base/functions/regex.h"
#include "daemon/base/functions/work.h"
#include "daemon/base/span.h"

#include <limits.h>

enum side {
    SIDE_LEFT = 1,
    SIDE_RIGHT = 2
};

static struct span text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    struct span span = {text, (size_t)sqlite3_value_bytes(value)};
    work_charge((int64_t)span.len / 2);
    return span;
}

static bool byte_continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void sql_instr(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    bool in_bytes =
        sqlite3_value_type(argv[0]) == SQLITE_BLOB && sqlite3_value_type(argv[1]) == SQLITE_BLOB;
    struct span text = text_of(argv[0]);
    struct span part = text_of(argv[1]);
    if (!text.data || !part.data)
        return;
    const char *found = memmem(text.data, text.len, part.data, part.len);
    int64_t place = found != NULL;
    for (const char *byte = text.data; found && byte < found; byte++)
        place += in_bytes || !byte_continues(byte[1]);
    sqlite3_result_int64(context, place);
}

static void sql_replace(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct span text = text_of(argv[0]);
    struct span part = text_of(argv[1]);
    struct span with = text_of(argv[2]);
    if (text.data && part.data && !*part.data)
        sqlite3_result_value(context, argv[0]);
    if (!text.data || !part.data || !*part.data || !with.data)
        return;

    size_t most =
        (size_t)sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1);
    struct buf out = {0};
    const char *end = text.data + text.len;
    for (const char *found; out.len <= most && (found = memmem(text.data, (size_t)(end - text.data),
                                                               part.data, part.len));
         text.data = found + part.len) {
        buf_append(&out, text.data, (size_t)(found - text.data));
        buf_append(&out, with.data, with.len);
    }
    buf_append(&out, text.data, (size_t)(end - text.data));
    function_return_text(context, &out);
}

struct characters {
    struct span all;
    bool has_byte[UCHAR_MAX + 1];
};

static bool characters_hold(const struct characters *set, const char *start, const char *end)
{
    if (end - start == 1)
        return set->has_byte[(unsigned char)*start];
    const char *found = memmem(set->all.data, set->all.len, start, (size_t)(end - start));
    return work_charge(found ? found - set->all.data : 0) && found;
}

static const char *left_trim(const struct characters *set, const char *start, const char *end)
{
    for (const char *next = start; start < end; start = next) {
        while (++next < end && byte_continues(*next))
            continue;
        if (!characters_hold(set, start, next))
            break;
    }
    return start;
}

static const char *right_trim(const struct characters *set, const char *start, const char *end)
{
    for (const char *last = end; start < end; end = last) {
        while (--last > start && byte_continues(*last))
            continue;
        if (!characters_hold(set, last, end))
            break;
    }
    return end;
}

static void sql_trim(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct span text = text_of(argv[0]);
    struct characters set = {.all = span_of(text_of(argv[1]).data)};
    if (!text.data || !set.all.data)
        return;
    for (size_t i = 0; i < set.all.len; i++)
        set.has_byte[(unsigned char)set.all.data[i]] = true;

    int sides = *(const int *)sqlite3_user_data(context);
    const char *end = text.data + text.len;
    const char *start = sides & SIDE_LEFT ? left_trim(&set, text.data, end) : text.data;
    if (sides & SIDE_RIGHT)
        end = right_trim(&set, start, end);
    if (work_charge_call(context, 0))
        sqlite3_result_text(context, start, (int)(end - start), SQLITE_TRANSIENT);
}

int linear_register(sqlite3 *db)
{
    static const struct {
        const char *name;
        int argc;
        int sides;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"instr", 2, 0, sql_instr},
        {"replace", 3, 0, sql_replace},
        {"ltrim", 2, SIDE_LEFT, sql_trim},
        {"rtrim", 2, SIDE_RIGHT, sql_trim},
        {"trim", 2, SIDE_LEFT | SIDE_RIGHT, sql_trim},
    };
    int result = SQLITE_OK;
    for (size_t i = 0; i < sizeof functions / sizeof *functions && result == SQLITE_OK; i++)
        result =
            sqlite3_create_function(db, functions[i].name, functions[i].argc, FUNCTION_PURE,
                                    (void *)&functions[i].sides, functions[i].call, NULL, NULL);
    return result;
}
