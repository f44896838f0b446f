/* page.c: see page.h. */
#include "client/answer/native/page.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROSE_COLUMNS = 100,
    PIPE_COLUMNS = 160, /* of recorded text, when stdout is not a terminal */
    MIN_CLIPPED_COLUMNS = 30,
};

void page_heading(const char *title)
{
    putchar('\n');
    print_line(stdout, STYLE_BOLD, "%s", title);
}

void page_run(enum style style, const json_t *run)
{
    print_part(stdout, style, "run %lld (%s)", (long long)row_integer(run, "id"),
               row_text(run, "name"));
}

void page_place(const char *before, const json_t *row)
{
    if (row_is_null(row, "file"))
        return;
    fputs(before, stdout);
    print_part(stdout, STYLE_CYAN, "%s", row_text(row, "file"));
    if (!row_is_null(row, "line"))
        print_part(stdout, STYLE_CYAN, ":%lld", (long long)row_integer(row, "line"));
}

static size_t room_after(const struct page *page, int used)
{
    int terminal = print_terminal_columns(stdout);
    int room = page->all ? INT32_MAX : (terminal ? terminal : PIPE_COLUMNS) - used;
    return room < MIN_CLIPPED_COLUMNS ? MIN_CLIPPED_COLUMNS : (size_t)room;
}

void page_clipped(const struct page *page, enum style style, int used, const char *text)
{
    struct buf line = {0};
    text_put_clipped(&line, text, room_after(page, used));
    print_line(stdout, style, "%s", buf_text(&line));
    buf_free(&line);
}

void page_path(const struct page *page, enum style style, int used, const char *path)
{
    size_t room = room_after(page, used);
    size_t len = strlen(path);
    const char *tail = len > room ? strchr(path + len - room + strlen("..."), '/') : NULL;
    print_line(stdout, style, "%s%s", tail ? "..." : "", tail ? tail : path);
}

void page_times(int64_t old_us, int64_t new_us)
{
    printf("%9s -> %-9s ", text_duration(old_us).text, text_duration(new_us).text);
    int64_t change_us = 0;
    if (__builtin_sub_overflow(new_us, old_us, &change_us) || change_us == INT64_MIN)
        change_us = 0;
    print_part(stdout, change_us > 0 ? STYLE_RED : STYLE_GREEN, "%c%-9s", change_us < 0 ? '-' : '+',
               text_duration(llabs(change_us)).text);
}

void page_command(const struct page *page, const char *indent, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *rest = memory_vformat(format, args);
    va_end(args);
    print_line(stdout, STYLE_DIM, "%s%s %s", indent, page->program, rest);
    free(rest);
}

size_t page_limit(const struct page *page, const json_t *rows, size_t limit)
{
    size_t count = json_array_size(rows);
    /* A line that says "and 1 more" saves nothing. */
    return page->all || count <= limit + 1 ? count : limit;
}

size_t page_section(const struct page *page, const char *title, const json_t *rows, size_t limit)
{
    if (json_array_size(rows))
        page_heading(title);
    return page_limit(page, rows, limit);
}

void page_rest(const char *indent, const json_t *rows, size_t shown)
{
    if (json_array_size(rows) > shown)
        print_line(stdout, STYLE_DIM, "%sand %zu more (--all shows them)", indent,
                   json_array_size(rows) - shown);
}

void page_paragraph(const char *indent, const char *text)
{
    int terminal = print_terminal_columns(stdout);
    size_t width = terminal && terminal < PROSE_COLUMNS ? (size_t)terminal : PROSE_COLUMNS;
    while (*text) {
        size_t len = strcspn(text, " ");
        while (text[len]) {
            size_t longer = len + 1 + strcspn(text + len + 1, " ");
            if (strlen(indent) + longer > width)
                break;
            len = longer;
        }
        print_line(stdout, STYLE_PLAIN, "%s%.*s", indent, (int)len, text);
        text += len + strspn(text + len, " ");
    }
}

void page_notes(const char *title, json_t *notes)
{
    if (json_array_size(notes))
        page_heading(title);
    for (size_t i = 0; i < json_array_size(notes); i++)
        page_paragraph("  ", json_string_value(json_array_get(notes, i)));
}

void page_diff(const struct page *page, const char *indent, const char *diff, size_t max_lines)
{
    size_t lines = 0;
    for (; *diff; lines++) {
        size_t len = strcspn(diff, "\n");
        if (page->all || lines < max_lines) {
            char *line = memory_format("%.*s", (int)len, diff);
            enum style style = *line == '+' ? STYLE_GREEN : *line == '-' ? STYLE_RED : STYLE_DIM;
            fputs(indent, stdout);
            page_clipped(page, style, (int)strlen(indent), line);
            free(line);
        }
        diff += len + (diff[len] != '\0');
    }
    if (!page->all && lines > max_lines)
        print_line(stdout, STYLE_DIM, "%sand %zu more lines (--all shows them)", indent,
                   lines - max_lines);
}
