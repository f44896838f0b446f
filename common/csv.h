/* csv.h: the rules of the CSV that the commands and the page write. No I/O. */
#ifndef COMMON_CSV_H
#define COMMON_CSV_H

#include "common/buf.h"

/* Appends a cell that holds `text`, which a NUL follows. A number is plain, and NULL is nothing. */
void csv_put_text(struct buf *line, const char *text, size_t len);

/* `line` holds one row's cells, with commas between them. */
void csv_end_row(struct buf *line);

#endif
