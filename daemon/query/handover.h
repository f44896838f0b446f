/* handover.h: passes a client's socket from the daemon to a query worker. */
#ifndef DAEMON_QUERY_HANDOVER_H
#define DAEMON_QUERY_HANDOVER_H

/* Never waits. The caller keeps its own `fd`. Returns 0 or -errno. */
int handover_send(int channel, int fd);

/* Waits for a socket. Returns -1 once the daemon has no more to give. */
int handover_receive(int channel);

#endif
