/* view_doc.h: reads the documentation of a view out of the comments in its SQL. No I/O. */
#ifndef CLIENT_LINK_VIEW_DOC_H
#define CLIENT_LINK_VIEW_DOC_H

#include <jansson.h>

/*
 * Returns a new {"view", "description", "columns": [{"name", "description"}]}. The description is
 * the comment above CREATE VIEW. A column's is the comment above it, then those on its lines.
 */
json_t *view_doc_parse(const char *sql);

/* A new array with that of every view: the stored ones by name, then the computed ones. */
json_t *view_docs(void);

#endif
