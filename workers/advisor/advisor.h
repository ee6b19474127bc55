/*
 * The parts of the advisor worker. It runs in rounds: each part does what it can without blocking,
 * and then records in the hub what it waits for and what is wrong.
 */
#pragma once

#include <sys/types.h>

#include "messages.h"
#include "wattle/worker/worker.h"

#define SOCKET_ADVISOR "cpu-advisor" /* names the advisor on --cpu-advisor-sock-abs-path */

enum {
    MAX_PLUGINS = 8,    /* registered at once */
    MAX_HANDSHAKES = 8, /* under way at once */
    MAX_CLIENTS = 12,   /* of GetCheckpoint */
    MAX_SOCKETS = 64,   /* in the registration directory */

    CALL_TIMEOUT_MS = 5000,
    LAST_RETRY_MS = 30000,

    /* With the advisor's socket, the listener and the directory's watch. */
    MAX_WAITS = MAX_PLUGINS + MAX_HANDSHAKES + MAX_CLIENTS + 3,
};

_Static_assert((int)MAX_WAITS < (int)BUS_MAX_OTHER_FDS, "worker_wait() must take all of them");

struct hub {
    struct worker *worker;
    struct rows advice;    /* in force, by advisor */
    uint64_t pods_version; /* grows when the node's pods, or their pools, may have changed */

    /* Of this round */
    int64_t now_ms, wake_at_ms;
    struct pollfd waits[MAX_WAITS];
    size_t wait_count;
    struct rows problems;
};

void hub_wait_for(struct hub *hub, struct pollfd descriptor);

/* Whether `time_ms` has come. If not, schedules a round for that time. */
bool hub_due(struct hub *hub, int64_t time_ms);

/* Replaces an advisor's rows with `advice`, which expires after --advice-ttl. NULL withdraws. */
int hub_take_advice(struct hub *hub, const char *advisor, const struct rows *advice,
                    struct error *err);

/* ---- session.c: talking to one advisor ---- */

struct session {
    char name[LABEL_BYTES];
    struct error last_error; /* cleared by valid advice */
    unsigned failures;
    int64_t retry_at_ms;

    struct connection {
        struct grpc_channel *channel; /* NULL while there is none */
        struct grpc_stream *watch, *call;
        int64_t advice_by_ms, reply_by_ms;

        json_t *announced; /* by pod uid, the containers' pools as sent or queued */
        json_t *queue;     /* uids to remove and pods to add */
        size_t next, cursor;
        uint64_t pods_version;
        bool replayed;
    } connection;
};

/* Takes over the socket. */
void session_open(struct session *session, int fd);
void session_close(struct session *session);

/* An error is left in `last_error`. The caller then calls session_fail(). */
int session_run(struct session *session, struct hub *hub);

/* Closes the connection, and sets the time for another try. */
void session_fail(struct session *session, const struct hub *hub, int64_t longest_pause_ms);

/* ---- plugin.c: registering one socket ---- */

struct plugin {
    char *path;  /* within the directory */
    int file_fd; /* held, so that no new socket gets this one's inode */
    ino_t inode;
    bool listed;

    enum stage {
        WAITING,
        GETTING_INFO,
        NOTIFYING,
        ADVISING,
        IGNORED, /* until the socket is made anew */
    } stage;
    bool refused_for_good; /* a retry would be refused too */
    struct grpc_channel *channel;
    struct grpc_stream *call;
    int64_t reply_by_ms;
    struct session session; /* opened when the plugin is accepted */
};

struct registry {
    struct plugin *plugins[MAX_SOCKETS];
    size_t count;
    int watch_fd;
    ino_t watched_inode;
    int64_t scanned_ms;
    bool outdated;
    struct error last_error;
};

void plugin_run(struct plugin *plugin, const struct registry *registry, struct hub *hub);

/* Frees a plugin that has been taken out of the registry, and withdraws its advice. */
void plugin_remove(struct plugin *plugin, const struct registry *registry, struct hub *hub);

/* ---- registry.c: following the registration directory ---- */

/* Returns how many plugins are giving advice. */
size_t registry_run(struct registry *registry, struct hub *hub);

/* ---- server.c: answering GetCheckpoint ---- */

struct server {
    int listener_fd; /* or a negative errno */
    int64_t listen_at_ms;
    struct client {
        struct server *server;
        struct grpc_channel *channel;
        int64_t used_ms; /* 0 while the slot is free */
    } clients[MAX_CLIENTS];

    const struct worker *worker;
    struct buffer checkpoint;
    uint64_t checkpoint_generation;
};

void server_run(struct server *server, struct hub *hub);
