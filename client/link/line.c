/* line.c: see line.h. Rows are nearly all of the bytes, and the scanner reads them far faster. */
#include "client/link/line.h"

#include "common/json_scan.h"
#include "common/text.h"

static json_t *cell_of(struct span text, bool needs_repair, struct buf *scratch)
{
    int64_t integer;
    if (*text.data == 'n')
        return json_null();
    if (*text.data == '"' && !needs_repair) {
        buf_clear(scratch);
        json_unescape(scratch, text);
        return scratch->failed ? NULL : json_stringn_nocheck(buf_text(scratch), scratch->len);
    }
    if (json_to_integer(text, &integer))
        return json_integer(integer);
    return json_loadb(text.data, text.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static json_t *value_read(struct json_scan *scan, int depth, struct buf *scratch);

static json_t *array_read(struct json_scan *scan, int depth, struct buf *scratch)
{
    json_t *array = json_array();
    while (!scan->error && json_scan_item(scan, !json_array_size(array)))
        if (json_array_append_new(array, value_read(scan, depth + 1, scratch)) < 0)
            scan->error = "a bad item";
    return array;
}

static json_t *object_read(struct json_scan *scan, int depth, struct buf *scratch)
{
    json_t *object = json_object();
    for (struct span key = {0}; !scan->error && json_scan_key(scan, &key);) {
        json_t *value = value_read(scan, depth + 1, scratch);
        buf_clear(scratch);
        json_unescape(scratch, key);
        if (json_object_setn_new(object, buf_text(scratch), scratch->len, value) < 0)
            scan->error = "a bad member";
    }
    return object;
}

static json_t *value_read(struct json_scan *scan, int depth, struct buf *scratch)
{
    enum {
        MOST_DEPTH = 8 /* jansson reads what is deeper, and has a limit */
    };
    struct span cell;
    int first = depth < MOST_DEPTH && scan->p < scan->end ? *scan->p : 0;
    if (first == '[' || first == '{')
        return (first == '[' ? array_read : object_read)(scan, depth, scratch);
    return json_scan_value(scan, depth, &cell) ? cell_of(cell, scan->needs_repair, scratch) : NULL;
}

json_t *line_parse(const char *text, size_t len)
{
    struct json_scan scan = json_scan_of((struct span){text, len});
    struct buf scratch = {0};
    json_t *value = value_read(&scan, 0, &scratch);
    bool ok = !scratch.failed && json_scan_finish(&scan) &&
              (json_is_array(value) || json_is_object(value));
    buf_free(&scratch);
    if (ok)
        return value;
    json_decref(value);
    return NULL;
}

void line_put_with(struct buf *out, json_t *value, string_put *put)
{
    const char *key;
    size_t index = 0;
    json_t *member;
    if (json_is_object(value)) {
        buf_putc(out, '{');
        json_object_foreach (value, key, member) {
            if (index++)
                buf_putc(out, ',');
            put(out, key, strlen(key));
            buf_putc(out, ':');
            line_put_with(out, member, put);
        }
        buf_putc(out, '}');
    } else if (json_is_array(value)) {
        buf_putc(out, '[');
        json_array_foreach (value, index, member) {
            if (index)
                buf_putc(out, ',');
            line_put_with(out, member, put);
        }
        buf_putc(out, ']');
    } else if (json_is_string(value)) {
        put(out, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        buf_put_integer(out, json_integer_value(value));
    } else if (json_is_real(value)) {
        buf_puts(out, text_real(json_real_value(value)).text);
    } else {
        buf_puts(out, json_is_true(value) ? "true" : json_is_false(value) ? "false" : "null");
    }
}

void line_put(struct buf *out, json_t *value)
{
    line_put_with(out, value, buf_put_json_string);
}
