/* names.c: cleans paths, demangles symbols, and folds template arguments. One thread only. */
#include "client/native/names.h"

#include "common/str.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>

void names_put_bounded(struct buf *out, const char *text, size_t max_bytes)
{
    size_t len = strnlen(text, max_bytes + 1);
    if (len <= max_bytes) {
        buf_append(out, text, len);
        return;
    }
    len = max_bytes;
    while (len && ((unsigned char)text[len] & 0xc0U) == 0x80)
        len--;
    buf_append(out, text, len);
    buf_puts(out, " [cut]");
}

void names_put_clean_path(struct buf *out, const char *path)
{
    if (*path == '/' || *path == '\\')
        buf_putc(out, '/');
    size_t root = out->len;
    size_t removable = 0;
    while (*(path += strspn(path, "/\\")) && !out->failed) {
        size_t len = strcspn(path, "/\\");
        bool up = len == 2 && text_starts(path, "..");
        if (up && removable) {
            const char *slash = memrchr(out->data + root, '/', out->len - root);
            out->len = slash ? (size_t)(slash - out->data) : root;
            out->data[out->len] = '\0';
            removable--;
        } else if (len != 1 || *path != '.') {
            if (out->len > root)
                buf_putc(out, '/');
            buf_append(out, path, len);
            removable += !up;
        }
        path += len;
    }
}

/* The length of "operator" and its sign at `at`, if the sign could pass for a bracket. */
static size_t operator_bytes(const char *name, const char *at)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->", "<<",
                                        ">>",  "<=",  ">=",  "<",  ">"};
    static const char word[] = "operator";
    if (*at != 'o' || !text_starts(at, word) ||
        (at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
        return 0;
    const char *sign = at + strlen(word);
    /* clang writes an instance of operator< as operator<<T>. */
    if (text_starts(sign, "<<") && (isalpha((unsigned char)sign[2]) || sign[2] == '_'))
        return strlen(word) + 1;
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (text_starts(sign, signs[i]))
            return strlen(word) + strlen(signs[i]);
    return 0;
}

void names_put_set(struct buf *out, const char *name)
{
    size_t depth = 0;
    for (const char *at = name; *at;) {
        size_t len = text_starts(at, "->") ? 2 : operator_bytes(name, at);
        if (!len && *at == '<') {
            if (!depth++)
                buf_puts(out, "<$>");
        } else if (!len && *at == '>' && depth) {
            depth--;
        } else if (!depth) {
            buf_append(out, at, len ? len : 1);
        }
        at += len ? len : 1;
    }
}

typedef char *demangler(const char *symbol, char *buffer, size_t *len, int *status);

/* Loaded on first need, so that a compile that has no trace pays nothing for it. */
static demangler *find_demangler(void)
{
    static demangler *found;
    static bool searched;
    if (!searched) {
        searched = true;
        void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        if (runtime)
            found = (demangler *)dlsym(runtime, "__cxa_demangle");
    }
    return found;
}

void names_put_demangled(struct buf *out, const char *symbol, size_t max_bytes)
{
    demangler *demangle = text_starts(symbol, "_Z") ? find_demangler() : NULL;
    int status = 0;
    char *name = demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
    names_put_bounded(out, name ? name : symbol, max_bytes);
    free(name);
}
