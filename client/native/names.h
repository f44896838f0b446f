/* names.h: rewrites the names in a compiler's output so that they read and group well. */
#ifndef CLIENT_NATIVE_NAMES_H
#define CLIENT_NATIVE_NAMES_H

#include "common/buf.h"

/* Appends `text`, or its first `max_bytes` in whole characters and then " [cut]". */
void names_put_bounded(struct buf *out, const char *text, size_t max_bytes);

/* Appends `path` with forward slashes, and with "." and ".." worked out from the text alone. */
void names_put_clean_path(struct buf *out, const char *path);

/* Appends a C++ name with each list of template arguments as <$>. */
void names_put_set(struct buf *out, const char *name);

/*
 * Appends the C++ name that `symbol` stands for, bounded. Without a C++ runtime on this machine,
 * and for other than Itanium mangling, that is the symbol itself.
 */
void names_put_demangled(struct buf *out, const char *symbol, size_t max_bytes);

#endif
