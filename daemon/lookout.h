/* lookout.h: notices when the daemon's directory is taken from under it. Loop thread only. */
#ifndef DAEMON_LOOKOUT_H
#define DAEMON_LOOKOUT_H

#include "daemon/place.h"

#include <event2/event.h>

struct lookout;

/* Borrows `place`. Makes `stop` active, having logged why, once a file of it is gone or replaced.
 */
struct lookout *lookout_new(struct event_base *base, const struct place *place, struct event *stop);
void lookout_free(struct lookout *lookout);

#endif
