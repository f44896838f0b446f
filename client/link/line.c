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

json_t *line_parse(const char *text, size_t len)
{
    if (!len || *text != '[')
        return json_loadb(text, len, JSON_ALLOW_NUL, NULL);
    struct json_scan scan = json_scan_of((struct span){text, len});
    struct buf scratch = {0};
    json_t *row = json_array();
    bool ok = true;
    for (struct span cell; ok && json_scan_item(&scan, !json_array_size(row));)
        ok = json_scan_value(&scan, 1, &cell) &&
             json_array_append_new(row, cell_of(cell, scan.needs_repair, &scratch)) == 0;
    buf_free(&scratch);
    if (ok && json_scan_finish(&scan))
        return row;
    json_decref(row);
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
