/* The `api` worker: objects in, from a cluster or a folder, and requests out. */
#pragma once

#include "wattle/http.h"
#include "wattle/request.h"
#include "wattle/worker.h"

/* Which objects of a kind are watched, and what is kept of each. */
struct resource {
    enum kind kind;
    enum {
        IN_OUR_NAMESPACE,
        EVERYWHERE,
    } scope;
    const char *node_field; /* only objects in which this field is our node's name */
    const char *name;       /* only the object of this name */
    const char *label_selector;
    const char *const *fields;
    bool metadata_only; /* the server can leave out the rest */
    unsigned feature;   /* watched only while this is on */

    /* For pods, of which one watch yields two kinds: see KIND_TENANT. */
    json_t *(*project)(json_t *object); /* in place of `fields`; NULL leaves the object out */
    bool (*matters)(json_t *object);
};

/* What a daemon may read and write. */
struct role {
    const struct resource *resources;
    size_t resource_count;
    bool (*may_send)(const struct options *options, const json_t *request);
};

extern const struct role agent_role, operator_role;

/* Lists a resource and then follows it. */
struct watch {
    struct exchange exchange;
    const struct resource *resource;
    const struct options *options;

    json_t *objects;  /* "namespace/name": [its kept fields as text, matters]; NULL until listed */
    json_t *listing;  /* the same for a list in progress, or NULL */
    char *page_token; /* of that list */
    char *version;    /* to resume from; NULL if it has to list */
    bool changed;     /* since the worker last published it */
    bool unserved;    /* the server does not know the kind */

    size_t scanned_bytes; /* of the body, known to hold no newline */
    bool skipping;        /* the rest of an oversized event */
    unsigned failures;
    int64_t began_ms, start_at_ms;
};

void watch_open(struct watch *watch, const struct resource *resource,
                const struct options *options);

/* Starts or abandons a request as needed, and returns when to call again. */
int64_t watch_run(struct watch *watch, struct http *http);

/* Drops the watch and lists again, to be sure of the present state. */
void watch_relist(struct watch *watch);

/* Drops the watch, for a resource that is not wanted just now. */
void watch_pause(struct watch *watch);

/* The objects that matter, or all of them as KIND_TENANT. */
void watch_encode(const struct watch *watch, enum kind kind, struct buffer *out);

enum { MAX_SENDS = 4 };

/* Sends the request rows. */
struct sender {
    const struct role *role;
    const struct options *options;
    json_t *queue; /* an object's path: {request, target, attempts, at} */
    struct send {
        struct exchange exchange;
        struct sender *sender;
        json_t *entry;
    } sends[MAX_SENDS];
    int64_t paused_until_ms;
};

void sender_open(struct sender *sender, const struct role *role, const struct options *options);
void sender_take(struct sender *sender, const struct rows *requests, bool leading);

/* Starts what is due, and returns when to call again. */
int64_t sender_run(struct sender *sender, struct http *http);

/* Whether each request has been tried. */
bool sender_idle(const struct sender *sender);

/* Elects one operator to send. Without --enable-leader-election it always leads. */
struct lease {
    struct exchange exchange;
    const struct options *options;
    json_t *object; /* as last seen; NULL if there is none */
    bool known;     /* whether that is recent enough to write over */
    bool writing, failing, resigned;
    int64_t began_ms, changed_ms, next_ms, leads_until_ms;
};

void lease_open(struct lease *lease, const struct options *options);

/* Starts what is due, and returns when to call again. */
int64_t lease_run(struct lease *lease, struct http *http);
bool lease_leads(const struct lease *lease);

/* Hands the lease back, so that a standby need not wait it out. Call until it returns true. */
bool lease_resign(struct lease *lease, struct http *http);

/* The index of the worker's output that takes this type of row, or -1. */
int api_output(const struct worker *worker, unsigned type);

int api_follow_cluster(struct worker *worker, const struct role *role, struct error *err);
int api_follow_folder(struct worker *worker, struct error *err);
