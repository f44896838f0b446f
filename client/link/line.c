/* line.c: see line.h. Rows are nearly all of the bytes, and the scanner reads them far faster. */
#include "client/link/line.h"

#include "common/json_scan.h"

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
