/* native_schedule.h: how well a build kept its jobs busy. */
#ifndef CLIENT_ANSWER_NATIVE_SCHEDULE_H
#define CLIENT_ANSWER_NATIVE_SCHEDULE_H

#include "client/answer/native/page.h"

/* From the rows of native/schedule.sql. Returns a new object, or a JSON null if no time passed. */
json_t *native_schedule(const json_t *steps);

void native_schedule_print(const json_t *schedule, const struct page *page);

#endif
