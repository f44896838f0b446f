/* page.h: the pieces that the text reports share. All print to stdout. */
#ifndef CLIENT_ANSWER_PAGE_H
#define CLIENT_ANSWER_PAGE_H

#include "client/answer/answer.h"
#include "client/term/render.h"
#include "common/print.h"
#include "common/text.h"

/* A blank line and a title. */
void page_heading(const char *title);

/* "run 3 (name)", from an object with those two members. */
void page_run(enum style style, const json_t *run);

/* FILE:LINE from a row's `file` and `line`, after `before`; nothing if it has no file. */
void page_place(const char *before, const json_t *row);

/* Ends a line with the first line of `text`, cut to fit after `used` columns unless `all`. */
void page_clipped(const struct page *page, enum style style, int used, const char *text);

/* The same for a path, which loses its start. */
void page_path(const struct page *page, enum style style, int used, const char *path);

/* An old time, a new one and their difference, in 33 columns. */
void page_times(int64_t old_us, int64_t new_us);

/* A line with a command to type: this program, then the rest. */
void page_command(const struct page *page, const char *indent, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* How many of `rows` to print, and the line that counts the others. */
size_t page_limit(const struct page *page, const json_t *rows, size_t limit);
void page_rest(const char *indent, const json_t *rows, size_t shown);

/* As page_limit(), after a heading if there are any rows. */
size_t page_section(const struct page *page, const char *title, const json_t *rows, size_t limit);

/* Prose, wrapped between words. */
void page_paragraph(const char *indent, const char *text);

/* The strings of `notes` under a heading; nothing if there are none. */
void page_notes(const char *title, json_t *notes);

/* A unified diff in colour, at most `max_lines` of it unless `all`. */
void page_diff(const struct page *page, const char *indent, const char *diff, size_t max_lines);

#endif
