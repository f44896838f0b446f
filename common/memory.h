/* memory.h: allocation for programs that can only stop without it. None of these returns NULL. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* Returns `allocated`, or exits with a message if it is NULL. */
void *memory_check(void *allocated) __attribute__((returns_nonnull));

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

/* A new string, for the caller to free. */
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vformat(const char *format, va_list args)
    __attribute__((format(printf, 1, 0), returns_nonnull));

#endif
