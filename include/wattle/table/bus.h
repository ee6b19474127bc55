/*
 * Events over ZeroMQ. Each is the msgpack array [section, generation] and only wakes a reader:
 * what changed is in the table, so a lost or forged event does no harm.
 */
#pragma once

#include <poll.h>

#include "wattle/table/table.h"

/* Listening sockets, made by the supervisor so that they outlive a worker. */
struct bus_sockets {
    int out_fd, in_fd;
};

struct bus {
    const struct table *table;
    unsigned member;
    void *context;
    struct bus_end {
        void *socket;
        int fd;
        bool unread; /* the descriptor shows only what came since the socket was last used */
    } publisher, subscriber;
};

enum { BUS_MAX_OTHER_FDS = 32 };

/* The sockets of both functions are files in the current directory. */
int bus_listen(const struct member *member, struct bus_sockets *out, struct error *err);
int bus_open(struct bus *bus, const struct table *table, unsigned member,
             const struct bus_sockets *sockets, struct error *err);

void bus_announce(struct bus *bus, unsigned section);

/* Like poll(), but also returns when an event comes. */
void bus_poll(struct bus *bus, struct pollfd *fds, size_t count, int timeout_ms);
