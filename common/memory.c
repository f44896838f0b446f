/* memory.c: allocation that ends the program when it fails. */
#include "common/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void *memory_check(void *allocated)
{
    if (!allocated) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        exit(EXIT_FAILURE);
    }
    return allocated;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_check(calloc(count ? count : 1, size));
}

char *memory_vformat(const char *format, va_list args)
{
    char *text = NULL;
    return memory_check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = memory_vformat(format, args);
    va_end(args);
    return text;
}
