/*
 * Events over ZeroMQ. Each is the msgpack array [section, generation] and only wakes a reader:
 * what changed is in the table, so a lost or forged event does no harm.
 */
#pragma once

#include <poll.h>

#include "wattle/table/table.h"

/* A section with any of these rows changes too seldom to be worth a connection to each reader. */
#define SELDOM_ROWS (ROWS(machine) | ROWS(config) | ROWS(pod_selector))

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
    bool awaits[MAX_MEMBERS]; /* the writers that it has yet to connect to */
};

enum { BUS_MAX_OTHER_FDS = 32 };

/* The sockets of both functions are files in the current directory. */
int bus_listen(const struct member *member, struct bus_sockets *out, struct error *err);
int bus_open(struct bus *bus, const struct table *table, unsigned member,
             const struct bus_sockets *sockets, struct error *err);

/* Whether a section's events go to a reader. If not, the supervisor has to wake that reader. */
bool bus_reaches(const struct table *table, const struct section *section, unsigned reader);

void bus_announce(struct bus *bus, unsigned section);

/* Like poll(), but also returns when an event comes. */
void bus_poll(struct bus *bus, struct pollfd *fds, size_t count, int timeout_ms);
