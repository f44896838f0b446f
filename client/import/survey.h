/* survey.h: finds the files that an import will read, and the format of each. */
#ifndef CLIENT_IMPORT_SURVEY_H
#define CLIENT_IMPORT_SURVEY_H

#include "client/import/format.h"
#include "client/link/digest.h"

struct survey_file {
    char *path;
    const struct import_format *format;
    struct input *input; /* kept open for a pipe, which cannot be read twice; else NULL */
    int64_t mtime_us;
    uint64_t size; /* 0 for a pipe */
    size_t found;  /* keeps the order of files of one format */
};

/* Start from {.note = ...}. */
struct survey {
    void (*note)(const char *text);
    struct survey_file *files;
    size_t count;
    MD5_CTX identity; /* of every file's real path and first record */
};

/* Sorts the files for reading. Negative if a path could not be used, which has been noted. */
int survey_paths(struct survey *survey, char *const *paths, size_t count);

void survey_free(struct survey *survey);

#endif
