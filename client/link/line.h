/* line.h: one line of the collector's answers. */
#ifndef CLIENT_LINK_LINE_H
#define CLIENT_LINK_LINE_H

#include <jansson.h>

/* A new value, or NULL if the text is not JSON. */
json_t *line_parse(const char *text, size_t len);

#endif
