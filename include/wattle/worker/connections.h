/*
 * The connections of a worker that serves HTTP: how long each may stay, and how much memory and
 * work their requests may take. A new client always gets in. Any thread may call these.
 */
#pragma once

#include <microhttpd.h>

#include "wattle/base/base.h"

enum {
    MAX_CLIENTS = 256,
    MAX_CONNECTIONS = 3 * MAX_CLIENTS, /* includes those that were cut off and are closing */
    REQUEST_MS = 10000,                /* a new connection's time, until client_allow() */
    TURNS_PER_ADDRESS = 2,
};

/*
 * For MHD_OPTION_NOTIFY_CONNECTION. Past MAX_CLIENTS, cuts off the longest-waiting client of the
 * address that has the most clients.
 */
void connections_notify(void *unused, struct MHD_Connection *connection, void **client,
                        enum MHD_ConnectionNotificationCode change);

struct client *client_of(struct MHD_Connection *connection);
int client_socket(const struct client *client);

/* Sets a new deadline. */
void client_allow(struct client *client, int64_t within_ms);

/* Declares the size of the client's buffered body. False if there is no room for that now. */
bool client_hold(struct client *client, size_t bytes);

/*
 * For costly work on a connection's own thread: waits until fewer than TURNS_PER_ADDRESS clients
 * from the same address are at work. Returns false if the client was cut off first; do not call
 * client_end_turn() then.
 */
bool client_begin_turn(struct client *client);
void client_end_turn(struct client *client);

/* Cuts off the overdue clients. Returns the earliest deadline of the rest, or NEVER_MS. */
int64_t connections_sweep(void);
