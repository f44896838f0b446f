/* render.h: draws an answer's title and sections on stdout. It knows no answer and no producer. */
#ifndef CLIENT_TERM_RENDER_H
#define CLIENT_TERM_RENDER_H

#include <jansson.h>
#include <stdbool.h>

struct page {
    const char *program; /* how the reader types this program, such as "compilog --dir d" */
    bool all;            /* leave nothing out */
};

void render_answer(json_t *answer, const struct page *page);

#endif
