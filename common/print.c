/* print.c: escaped and styled text for people. */
#include "common/print.h"

#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(stream));
}

/* One write a call, so that lines from many processes on one stderr do not interleave. */
static void put(FILE *stream, enum style style, const char *start, const char *text,
                const char *end)
{
    static const int codes[] = {[STYLE_BOLD] = 1,   [STYLE_DIM] = 2,     [STYLE_RED] = 31,
                                [STYLE_GREEN] = 32, [STYLE_YELLOW] = 33, [STYLE_CYAN] = 36};
    bool styled = style != STYLE_PLAIN && wants_colour(stream);
    struct buf out = {0};
    if (start)
        buf_printf(&out, "%s: ", start);
    if (styled)
        buf_printf(&out, "\033[%dm", codes[style]);
    text_put_safe(&out, text, strlen(text));
    buf_printf(&out, "%s%s", styled ? "\033[0m" : "", end);
    if (stream == stderr)
        fflush(stdout);
    fputs(buf_text(&out), stream);
    buf_free(&out);
}

__attribute__((format(printf, 5, 0))) static void put_formatted(FILE *stream, enum style style,
                                                                const char *start, const char *end,
                                                                const char *format, va_list args)
{
    char *text = memory_vformat(format, args);
    put(stream, style, start, text, end);
    free(text);
}

void print_part(FILE *stream, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_formatted(stream, style, NULL, "", format, args);
    va_end(args);
}

void print_line(FILE *stream, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_formatted(stream, style, NULL, "\n", format, args);
    va_end(args);
}

void print_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_formatted(stderr, STYLE_PLAIN, program_invocation_short_name, "\n", format, args);
    va_end(args);
}

int print_failure(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_formatted(stderr, STYLE_PLAIN, program_invocation_short_name, "\n", format, args);
    va_end(args);
    return EXIT_FAILURE;
}

void print_block(FILE *stream, const char *indent, const char *text)
{
    struct buf out = {0};
    while (*text) {
        size_t len = strcspn(text, "\n");
        buf_clear(&out);
        text_put_safe_lines(&out, text, len);
        fprintf(stream, "%s%s\n", len ? indent : "", buf_text(&out));
        text += len + (text[len] == '\n');
    }
    buf_free(&out);
}

void print_note_lines(const char *text)
{
    size_t first = strcspn(text, "\n");
    print_note("%.*s", (int)first, text);
    if (text[first])
        print_block(stderr, "  ", text + first + 1);
}

int print_terminal_columns(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) < 0)
        return 0;
    return size.ws_col ? size.ws_col : 80;
}
