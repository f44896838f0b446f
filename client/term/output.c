/* output.c: the four row formats. */
#include "client/term/output.h"

#include "client/link/line.h"
#include "common/csv.h"
#include "common/memory.h"
#include "common/print.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A table takes its widths from its first rows, then streams. A wider cell overflows, uncut. */
enum {
    TABLE_SAMPLE_ROWS = 1000,
    TABLE_SAMPLE_BYTES = 1 << 20,
    TABLE_MAX_PADDED_COLUMNS = 80
};

const char *const output_format_names[] = {"table", "json", "jsonl", "csv", NULL};

struct column {
    size_t width;
    bool has_number;
    bool has_text;
};

struct output {
    FILE *stream;
    enum output_format format;
    bool on_terminal;
    json_t *names;
    struct column *columns;
    json_t *sample; /* a table's first rows, until its header is written */
    size_t sample_bytes;
    size_t rows;
    struct buf cell;
    struct buf line;
};

void output_put_json(struct buf *out, json_t *value)
{
    line_put_with(out, value, text_put_json_string);
}

static int write_and_clear(FILE *stream, struct buf *text)
{
    memory_check(text->failed ? NULL : text);
    int err = fwrite(buf_text(text), 1, text->len, stream) == text->len ? 0 : -errno;
    buf_clear(text);
    return err;
}

void output_json(FILE *stream, json_t *value)
{
    struct buf line = {0};
    output_put_json(&line, value);
    buf_putc(&line, '\n');
    write_and_clear(stream, &line);
    buf_free(&line);
}

/* A value that is not a string, as a table or CSV shows it. */
static void put_plain(struct buf *out, json_t *value)
{
    const char *hex = json_string_value(json_object_get(value, "blob"));
    if (hex)
        buf_printf(out, "x'%s'", hex);
    else if (value && !json_is_null(value))
        output_put_json(out, value);
}

/* Leaves the text in `cell`, and returns its width. */
static size_t table_cell(struct output *output, json_t *value)
{
    buf_clear(&output->cell);
    if (json_is_string(value))
        text_put_safe(&output->cell, json_string_value(value), json_string_length(value));
    else
        put_plain(&output->cell, value);
    memory_check(output->cell.failed ? NULL : output);
    return text_columns(buf_text(&output->cell), output->cell.len);
}

static void table_measure(struct output *output, json_t *values)
{
    for (size_t i = 0; i < json_array_size(output->names); i++) {
        struct column *column = &output->columns[i];
        json_t *value = json_array_get(values, i);
        size_t width = table_cell(output, value);
        if (width > column->width)
            column->width = width < TABLE_MAX_PADDED_COLUMNS ? width : TABLE_MAX_PADDED_COLUMNS;
        column->has_number |= json_is_number(value);
        column->has_text |= json_is_string(value) && values != output->names;
        output->sample_bytes += output->cell.len;
    }
}

static void table_line(struct output *output, json_t *values)
{
    size_t owed = 0; /* spaces, held back so that no line ends in them */
    for (size_t i = 0; i < json_array_size(output->names); i++) {
        const struct column *column = &output->columns[i];
        size_t width = table_cell(output, json_array_get(values, i));
        size_t padding = width < column->width ? column->width - width : 0;
        bool right = column->has_number && !column->has_text;
        owed += right ? padding : 0;
        if (output->cell.len) {
            buf_printf(&output->line, "%*s", (int)owed, "");
            buf_append(&output->line, output->cell.data, output->cell.len);
            owed = 0;
        }
        owed += (right ? 0 : padding) + 2;
    }
}

static void table_release_sample(struct output *output)
{
    table_line(output, output->names);
    print_line(output->stream, STYLE_BOLD, "%s", buf_text(&output->line));
    buf_clear(&output->line);

    size_t index;
    json_t *values;
    json_array_foreach (output->sample, index, values) {
        table_line(output, values);
        buf_putc(&output->line, '\n');
    }
    json_decref(output->sample);
    output->sample = NULL;
}

static void table_row(struct output *output, json_t *values)
{
    if (!output->sample) {
        table_line(output, values);
        buf_putc(&output->line, '\n');
        return;
    }
    table_measure(output, values);
    json_array_append_new(output->sample, memory_check(json_copy(values)));
    if (output->rows >= TABLE_SAMPLE_ROWS || output->sample_bytes >= TABLE_SAMPLE_BYTES)
        table_release_sample(output);
}

static void csv_text(struct output *output, const char *text, size_t len)
{
    if (output->on_terminal) {
        buf_clear(&output->cell);
        text_put_safe_lines(&output->cell, text, len);
        text = buf_text(&output->cell);
        len = output->cell.len;
    }
    csv_put_text(&output->line, text, len);
}

static void csv_row(struct output *output, json_t *values)
{
    size_t index;
    json_t *value;
    json_array_foreach (values, index, value) {
        buf_puts(&output->line, index ? "," : "");
        if (json_is_string(value))
            csv_text(output, json_string_value(value), json_string_length(value));
        else
            put_plain(&output->line, value);
    }
    csv_end_row(&output->line);
}

static void object_row(struct output *output, json_t *values)
{
    if (output->format == OUTPUT_JSON)
        buf_puts(&output->line, output->rows > 1 ? ",\n" : "[");
    buf_putc(&output->line, '{');
    size_t index;
    json_t *name;
    json_array_foreach (output->names, index, name) {
        buf_puts(&output->line, index ? "," : "");
        output_put_json(&output->line, name);
        buf_putc(&output->line, ':');
        output_put_json(&output->line, json_array_get(values, index));
    }
    buf_puts(&output->line, output->format == OUTPUT_JSON ? "}" : "}\n");
}

struct output *output_open(FILE *stream, enum output_format format, json_t *names)
{
    struct output *output = memory_zeroed(1, sizeof *output);
    output->stream = stream;
    output->format = format;
    output->on_terminal = isatty(fileno(stream));
    output->names = json_incref(names);
    output->columns = memory_zeroed(json_array_size(names), sizeof *output->columns);
    if (format == OUTPUT_TABLE) {
        output->sample = memory_check(json_array());
        table_measure(output, names);
    } else if (format == OUTPUT_CSV) {
        csv_row(output, names);
        write_and_clear(stream, &output->line);
    }
    return output;
}

int output_row(struct output *output, json_t *values)
{
    output->rows++;
    if (output->format == OUTPUT_TABLE)
        table_row(output, values);
    else if (output->format == OUTPUT_CSV)
        csv_row(output, values);
    else
        object_row(output, values);
    return write_and_clear(output->stream, &output->line);
}

void output_end(struct output *output, bool whole)
{
    if (!output)
        return;
    if (output->sample && (whole || output->rows))
        table_release_sample(output);
    if (output->format == OUTPUT_JSON && whole)
        buf_puts(&output->line, output->rows ? "]\n" : "[]\n");
    else if (output->format == OUTPUT_JSON && output->rows)
        buf_putc(&output->line, '\n');
    write_and_clear(output->stream, &output->line);
    json_decref(output->sample);
    json_decref(output->names);
    buf_free(&output->cell);
    buf_free(&output->line);
    free(output->columns);
    free(output);
}
