/*
 * The connections of a worker that serves HTTP: how long each may stay, and how much memory and
 * work their requests may take. A newcomer always gets in. Any thread may call these.
 */
#pragma once

#include <microhttpd.h>

#include "wattle/base/base.h"

enum {
    MAX_CLIENTS = 256,
    MAX_CONNECTIONS = 3 * MAX_CLIENTS, /* with those that were cut off and are on their way out */
    REQUEST_MS = 10000,                /* a new connection's time, until client_allow() */
    TURNS_PER_ADDRESS = 2,
};

/*
 * For MHD_OPTION_NOTIFY_CONNECTION. With more than MAX_CLIENTS, it cuts off one from the address
 * that has the most: the one that has waited longest.
 */
void connections_notify(void *unused, struct MHD_Connection *connection, void **client,
                        enum MHD_ConnectionNotificationCode change);

struct client *client_of(struct MHD_Connection *connection);
int client_socket(const struct client *client);

/* Sets a new deadline. */
void client_allow(struct client *client, int64_t within_ms);

/* Declares the size of the body that it holds. False if there is no room for that now. */
bool client_hold(struct client *client, size_t bytes);

/*
 * For costly work on a connection's own thread: waits until fewer than TURNS_PER_ADDRESS from the
 * client's address are at work. False if it was cut off first, and then it has no turn to end.
 */
bool client_begin_turn(struct client *client);
void client_end_turn(struct client *client);

/* Cuts off those that are overdue. Returns the earliest deadline of the rest, or NEVER_MS. */
int64_t connections_sweep(void);
