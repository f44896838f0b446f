/* output.h: writes rows as a table, JSON, JSON lines or CSV, in bounded memory. */
#ifndef CLIENT_TERM_OUTPUT_H
#define CLIENT_TERM_OUTPUT_H

#include "common/buf.h"

#include <jansson.h>
#include <stdio.h>

enum output_format {
    OUTPUT_TABLE,
    OUTPUT_JSON,
    OUTPUT_JSONL,
    OUTPUT_CSV
};

/* Indexed by format, ending with NULL. */
extern const char *const output_format_names[];

struct output;

/* Borrows `names`, an array of strings. */
struct output *output_open(FILE *stream, enum output_format format, json_t *names);

/* Borrows `values`, an array with a value for each name. Returns 0, or -errno if writing failed. */
int output_row(struct output *output, json_t *values);

/* Writes what is held back and frees. Accepts NULL. JSON that is not `whole` is left unparsable. */
void output_end(struct output *output, bool whole);

/* Any value as one line of JSON that is safe on a terminal, with reals in their shortest form. */
void output_put_json(struct buf *out, json_t *value);
void output_json(FILE *stream, json_t *value);

#endif
