/* ci.h: the outcome of `check`, on stdout in the forms that CI systems read. */
#ifndef CLIENT_TERM_CI_H
#define CLIENT_TERM_CI_H

#include "client/term/render.h"

void ci_print_markdown(json_t *answer, const struct page *page);
void ci_print_github(json_t *answer, const struct page *page);
void ci_print_junit(json_t *answer, const struct page *page);

#endif
