/*
 * Sends the requests that reconcilers publish. A request stays published until its reconciler sees
 * the effect, and is sent again and again, with backoff, until it drops off the list. That
 * also handles a 409: the watch brings the newer object, and the reconciler a new request.
 */
#include <stdlib.h>

#include "api.h"
#include "wattle/base/log.h"

/* The watch brings the object, so the reply need not. */
#define METADATA_ONLY \
    "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata,application/json"

enum {
    TIMEOUT_S = 20,
    FIRST_RETRY_MS = 250,
    LAST_RETRY_MS = 15000,
    FIRST_REPEAT_MS = 2000, /* after a success that seems to have had no effect */
    LAST_REPEAT_MS = 600000,
};

static struct lane *lane_of(struct sender *sender, const struct queued *entry)
{
    return entry->is_event ? &sender->events : &sender->writes;
}

static void send_finished(struct exchange *exchange)
{
    struct send *send = (struct send *)exchange;
    unsigned attempts = send->entry.attempts;
    bool outdated = exchange->status == HTTP_CONFLICT || exchange->status == HTTP_NOT_FOUND;
    bool answered = !exchange->failure.code || outdated;
    int64_t pause_ms = answered ? backoff_ms(attempts, FIRST_REPEAT_MS, LAST_REPEAT_MS)
                                : backoff_ms(attempts, FIRST_RETRY_MS, LAST_RETRY_MS);

    log_write(exchange->failure.code && attempts == (outdated ? 2 : 1) ? LOG_LEVEL_WARNING
                                                                       : LOG_LEVEL_DEBUG,
              "%s: %s", send->title, exchange->failure.code ? exchange->failure.text : "done");
    free(send->title);
    send->title = NULL;
    if (exchange->status == HTTP_TOO_MANY_REQUESTS || exchange->retry_after_ms)
        lane_of(send->sender, &send->entry)->paused_until_ms =
            monotonic_ms() + MAX(exchange->retry_after_ms, FIRST_RETRY_MS);
    queue_record_attempt(&send->sender->queue, send->entry,
                         answered && send->entry.is_event ? NEVER_MS
                                                          : monotonic_ms() + jitter_ms(pause_ms));
}

static void start(struct send *send, struct http *http, const struct queued *entry)
{
    AUTO_JSON json_t *request = queue_parse(&send->sender->queue, entry);
    const char *method = json_text(request, "method");
    json_t *body = json_at(request, "body");

    if (entry->is_event) {
        struct short_text now = text_timestamp(wall_clock_s());
        json_object_update_new(
            body, json_pack("{ss,ss}", "firstTimestamp", now.text, "lastTimestamp", now.text));
    }
    AUTO_FREE char *text = json_compact(body ? body : json_null());
    AUTO_FREE char *target = request_target(request, true);
    AUTO_FREE char *path = request_target(request, !text_equal(method, "POST"));
    send->entry = *entry;
    send->title = text_format("%s %s", method, target);
    http_start(http, &send->exchange,
               &(struct http_request){ method, path, text,
                                       text_equal(method, "PATCH") ? METADATA_ONLY : NULL,
                                       TIMEOUT_S });
}

/* NULL if there is none. */
static struct send *free_slot(struct lane *lane)
{
    for (struct send *send = lane->sends; send < lane->sends + MAX_SENDS; send++)
        if (!send->title)
            return send;
    return NULL;
}

/* Whether an earlier write to the same path is under way. */
static bool is_target_busy(const struct lane *lane, const struct queued *entry)
{
    for (const struct send *send = lane->sends; send < lane->sends + MAX_SENDS; send++)
        if (send->title && send->entry.target_hash == entry->target_hash)
            return true;
    return false;
}

/* First tries go first: most repeats have succeeded, and only wait for the watch to show it. */
static int64_t run_lane(struct sender *sender, struct lane *lane, struct http *http)
{
    int64_t now_ms = monotonic_ms(), next_ms = NEVER_MS;
    int64_t paused_until_ms = MAX(lane->paused_until_ms, sender->writes.paused_until_ms);

    if (now_ms < paused_until_ms)
        return paused_until_ms;
    for (int repeats = 0; repeats <= 1; repeats++) {
        QUEUE_EACH (&sender->queue, entry) {
            if (lane_of(sender, entry) != lane || (entry->due_ms > 0) != repeats)
                continue;
            struct send *slot = free_slot(lane);
            if (!slot)
                return NEVER_MS;
            if (entry->due_ms > now_ms)
                next_ms = MIN(next_ms, entry->due_ms);
            else if (!is_target_busy(lane, entry))
                start(slot, http, entry);
        }
    }
    return next_ms;
}

int64_t sender_run(struct sender *sender, struct http *http)
{
    int64_t writes_ms = run_lane(sender, &sender->writes, http);
    int64_t events_ms = run_lane(sender, &sender->events, http);

    return MIN(writes_ms, events_ms);
}

void sender_open(struct sender *sender, const struct role *role, const struct options *options)
{
    *sender = (struct sender){ .queue = { .options = options, .may_send = role->may_send } };
    for (size_t i = 0; i < MAX_SENDS; i++)
        sender->writes.sends[i] = sender->events.sends[i] =
            (struct send){ .exchange.finished = send_finished, .sender = sender };
}
