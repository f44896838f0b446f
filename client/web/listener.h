/* listener.h: what each HTTP server of ours needs of its listener. */
#ifndef CLIENT_WEB_LISTENER_H
#define CLIENT_WEB_LISTENER_H

#include <event2/listener.h>

/* With no descriptor left, a listener would spin. This rests it until silent connections end. */
void web_listener_guard(struct evconnlistener *listener);

#endif
