/* The requests that wait to be sent. They are kept as text, and parsed when their turn comes. */
#pragma once

#include "wattle/model/options.h"
#include "wattle/worker/request.h"

struct queued {
    XXH128_hash_t hash;   /* of its text, by which it is known; first, for XXH128_cmp() */
    uint64_t target_hash; /* of its request_target() */
    size_t offset, bytes; /* of its text, in the queue's `texts` */
    int64_t due_ms;       /* 0 before the first try; NEVER_MS if refused, or an answered Event */
    unsigned attempts;
    bool is_event;
};

struct queue {
    const struct options *options;
    bool (*may_send)(const struct options *options, const json_t *request);

    struct buffer entries; /* of struct queued, in the order in which they are listed */
    struct buffer texts;
};

#define QUEUE_EACH(queue, entry) BUFFER_EACH (&(queue)->entries, struct queued, entry)

/*
 * Takes a new listing, an array of struct iovec. A request that was there before keeps its
 * attempts. An Event about a change is listed only briefly, so with `keeps_events` it stays until
 * the server has answered.
 */
void queue_take(struct queue *queue, const struct buffer *listing, bool keeps_events);

/* A new reference. */
json_t *queue_parse(const struct queue *queue, const struct queued *entry);

/* Counts an attempt, if the request is still there. `sent` is its entry from before the attempt. */
void queue_record_attempt(struct queue *queue, struct queued sent, int64_t next_due_ms);

/* Whether some request has yet to finish its first attempt. */
bool queue_has_untried(const struct queue *queue);

/* A new string: the path of what a request writes. Without `with_name`, of its collection. */
char *request_target(const json_t *request, bool with_name);
