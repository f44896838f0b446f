/* log.h: the daemon's log, on stderr. Any thread. */
#ifndef DAEMON_BASE_LOG_H
#define DAEMON_BASE_LOG_H

#include <syslog.h>

/* Drops lines less urgent than `level`, a syslog priority. */
void log_set_level(int level);

/*
 * Writes one line, with control characters blanked. Clients can cause lines, so each priority
 * has a burst limit, and the lines held back are counted in the next one.
 */
void log_write(int level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
