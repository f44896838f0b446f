/*
 * print.h: text for people. Whatever is printed here has its control characters escaped, so
 * recorded text cannot steer the terminal. Styles apply on a terminal, unless NO_COLOR is set.
 */
#ifndef COMMON_PRINT_H
#define COMMON_PRINT_H

#include <stdbool.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2
};

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_CYAN,
};

/* Part of a line, and the rest of one. A newline is escaped too, even in `format`. */
void print_part(FILE *stream, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void print_line(FILE *stream, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Text of many lines, each after `indent`. Keeps newlines and tabs, and ends the last line. */
void print_block(FILE *stream, const char *indent, const char *text);

/* One line on stderr, after the program's name. print_failure() returns EXIT_FAILURE. */
void print_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
int print_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A note that may have further lines, such as a `why` or query_error(). They are indented. */
void print_note_lines(const char *text);

/* The width of the terminal that `stream` is, or 0 if it is none. */
int print_terminal_columns(FILE *stream);

#endif
