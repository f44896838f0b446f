/* line.h: JSON on one line, read and written several times faster than jansson would. */
#ifndef CLIENT_LINK_LINE_H
#define CLIENT_LINK_LINE_H

#include "common/buf.h"

#include <jansson.h>

/* A new array or object, or NULL if the text is neither. */
json_t *line_parse(const char *text, size_t len);

typedef void string_put(struct buf *out, const char *text, size_t len);

void line_put(struct buf *out, json_t *value);
void line_put_with(struct buf *out, json_t *value, string_put *put);

#endif
