/*
 * saved_page.h: the HTML file around a saved run. The page's files and the answers go in as one
 * compressed text, so nothing recorded is ever markup.
 */
#ifndef CLIENT_WEB_SAVED_PAGE_H
#define CLIENT_WEB_SAVED_PAGE_H

#include "common/buf.h"

#include <jansson.h>
#include <stdio.h>

/* A new object with the text of each script and style that a saved run needs, by its path. */
json_t *saved_page_files(void);

/* `contents` is the JSON that page/unpack.js reads. */
void saved_page_put(const struct buf *contents, FILE *out);

#endif
