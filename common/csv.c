/* csv.c: see csv.h. */
#include "common/csv.h"

#include <string.h>

void csv_put_text(struct buf *line, const char *text, size_t len)
{
    /* A spreadsheet would run such a cell as a formula, even quoted or after spaces. */
    char first = text[strspn(text, " \n")];
    bool formula = first && strchr("=+-@\t\r", first);
    /* Semicolons and tabs part cells in some spreadsheets. An unquoted empty cell is NULL. */
    bool quoted = !len || strcspn(text, "\",;\t\r\n") < len;
    buf_printf(line, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (size_t i = 0; i < len; i++) {
        if (text[i] == '"')
            buf_putc(line, '"');
        buf_putc(line, text[i]);
    }
    buf_puts(line, quoted ? "\"" : "");
}

void csv_end_row(struct buf *line)
{
    /* Readers pass over a blank line, which would lose the row. */
    buf_puts(line, line->len ? "\n" : "\"\"\n");
}
