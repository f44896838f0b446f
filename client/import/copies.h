/* copies.h: finds the logs of an import that are copies of each other. */
#ifndef CLIENT_IMPORT_COPIES_H
#define CLIENT_IMPORT_COPIES_H

#include "client/import/survey.h"

/*
 * Of two logs of which one starts with all of the other, it sets `copy_of` in the shorter and gives
 * both one name. Logs that differ, but would be taken for one, get different names.
 */
void copies_find(struct survey_file *files, size_t count);

#endif
