/*
 * Sends the requests that reconcilers publish. A request stays published until its reconciler sees
 * the effect, and is sent again and again, with backoff, until it is withdrawn or replaced. That
 * also handles a 409: the watch brings the newer object, and the reconciler a new request.
 */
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
    MAX_UNLISTED_EVENTS = 256,
    UNLISTED_ATTEMPTS = 8,
};

static void add_target(struct buffer *path, const json_t *request, bool with_name)
{
    http_add_path(path, request_kind(request), json_text(request, "namespace"),
                  with_name ? json_text(request, "name") : "");
    if (json_is_true(json_at(request, "status")))
        buffer_printf(path, "/status");
}

static bool is_event(const json_t *request)
{
    return request_kind(request) == KIND_EVENT;
}

static int64_t number(const json_t *entry, const char *key)
{
    return json_integer_value(json_at(entry, key));
}

/* The entry of a request that has not changed is kept, with its attempts. */
static void enqueue(const struct lane *lane, json_t *queue, json_t *request)
{
    AUTO_BUFFER struct buffer target = { 0 };

    add_target(&target, request, true);
    json_t *entry = json_object_get(lane->queue, target.data);
    if (json_equal(json_at(entry, "request"), request))
        json_object_set(queue, target.data, entry);
    else
        json_object_set_new(queue, target.data,
                            json_pack("{sO,ss}", "request", request, "target", target.data));
}

void sender_take(struct sender *sender, const struct rows *requests, bool leading)
{
    json_t *writes = json_object(), *events = json_object(), *entry;
    const char *target;

    OBJECT_EACH (requests, ROW_request, request) {
        if (!sender->role->may_send(sender->options, request->json))
            log_error("refusing to %s %s", json_text(request->json, "method"),
                      json_text(request->json, "name"));
        else if (is_event(request->json))
            enqueue(&sender->events, events, request->json);
        else
            enqueue(&sender->writes, writes, request->json);
    }

    /* An Event about a change is published only briefly. Keep it until the server has answered. */
    size_t most = json_object_size(events) + MAX_UNLISTED_EVENTS;
    json_object_foreach (sender->events.queue, target, entry)
        if (leading && number(entry, "at") != NEVER_MS &&
            number(entry, "attempts") < UNLISTED_ATTEMPTS && json_object_size(events) < most &&
            !json_object_get(events, target))
            json_object_set(events, target, entry);

    json_decref(sender->writes.queue);
    json_decref(sender->events.queue);
    sender->writes.queue = writes;
    sender->events.queue = events;
}

static void send_finished(struct exchange *exchange)
{
    struct send *send = (struct send *)exchange;
    AUTO_JSON json_t *entry = send->entry;
    const json_t *request = json_at(entry, "request");
    unsigned attempts = (unsigned)number(entry, "attempts");
    bool outdated = exchange->status == HTTP_CONFLICT || exchange->status == HTTP_NOT_FOUND;
    bool answered = !exchange->failure.code || outdated;
    int64_t pause_ms = answered ? backoff_ms(attempts, FIRST_REPEAT_MS, LAST_REPEAT_MS)
                                : backoff_ms(attempts, FIRST_RETRY_MS, LAST_RETRY_MS);

    send->entry = NULL;
    log_write(exchange->failure.code && attempts == (outdated ? 2 : 1) ? LOG_LEVEL_WARNING
                                                                       : LOG_LEVEL_DEBUG,
              "%s %s: %s", json_text(request, "method"), json_text(entry, "target"),
              exchange->failure.code ? exchange->failure.text : "done");
    if (exchange->status == HTTP_TOO_MANY_REQUESTS || exchange->retry_after_ms)
        send->lane->paused_until_ms =
            monotonic_ms() + MAX(exchange->retry_after_ms, FIRST_RETRY_MS);

    json_object_set_new(entry, "attempts", json_integer(attempts + 1));
    json_object_set_new(entry, "at",
                        json_integer(answered && is_event(request)
                                         ? NEVER_MS
                                         : monotonic_ms() + jitter_ms(pause_ms)));
}

static void start(struct send *send, struct http *http, json_t *entry)
{
    const json_t *request = json_at(entry, "request");
    const char *method = json_text(request, "method");
    AUTO_JSON json_t *body = json_copy(json_at(request, "body"));
    AUTO_BUFFER struct buffer path = { 0 };

    if (is_event(request)) {
        struct short_text now = text_timestamp(wall_clock_s());
        json_object_update_new(
            body, json_pack("{ss,ss}", "firstTimestamp", now.text, "lastTimestamp", now.text));
    }
    AUTO_FREE char *text = json_compact(body ? body : json_null());
    add_target(&path, request, !text_equal(method, "POST"));
    send->entry = json_incref(entry);
    http_start(http, &send->exchange,
               &(struct http_request){ method, path.data, text,
                                       text_equal(method, "PATCH") ? METADATA_ONLY : NULL,
                                       TIMEOUT_S });
}

/* A slot for a request, or NULL: none is free, or an earlier write to that object is under way. */
static struct send *free_slot(struct lane *lane, const char *target)
{
    struct send *slot = NULL;

    for (struct send *send = lane->sends; send < lane->sends + MAX_SENDS; send++) {
        if (text_equal(json_text(send->entry, "target"), target))
            return NULL;
        if (!send->entry)
            slot = send;
    }
    return slot;
}

static bool is_full(const struct lane *lane)
{
    for (const struct send *send = lane->sends; send < lane->sends + MAX_SENDS; send++)
        if (!send->entry)
            return false;
    return true;
}

/* First tries go first: most repeats have succeeded, and only wait for the watch to show it. */
static int64_t run_lane(struct sender *sender, struct lane *lane, struct http *http)
{
    int64_t now_ms = monotonic_ms(), next_ms = NEVER_MS;
    int64_t paused_until_ms = MAX(lane->paused_until_ms, sender->writes.paused_until_ms);
    const char *target;
    json_t *entry;

    if (now_ms < paused_until_ms)
        return paused_until_ms;
    for (int repeats = 0; repeats <= 1; repeats++) {
        json_object_foreach (lane->queue, target, entry) {
            if (is_full(lane))
                return NEVER_MS;
            int64_t at_ms = json_integer_value(json_object_get(entry, "at"));
            struct send *slot =
                (at_ms > 0) == repeats && at_ms <= now_ms ? free_slot(lane, target) : NULL;
            if (slot)
                start(slot, http, entry);
            else if (at_ms > now_ms)
                next_ms = MIN(next_ms, at_ms);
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

static bool has_tried_all(const struct lane *lane)
{
    const char *target;
    json_t *entry;

    json_object_foreach (lane->queue, target, entry)
        if (!number(entry, "attempts"))
            return false;
    return true;
}

bool sender_idle(const struct sender *sender)
{
    return has_tried_all(&sender->writes) && has_tried_all(&sender->events);
}

static void open_lane(struct lane *lane)
{
    lane->queue = json_object();
    for (size_t i = 0; i < MAX_SENDS; i++)
        lane->sends[i] = (struct send){ .exchange.finished = send_finished, .lane = lane };
}

void sender_open(struct sender *sender, const struct role *role, const struct options *options)
{
    *sender = (struct sender){ .role = role, .options = options };
    open_lane(&sender->writes);
    open_lane(&sender->events);
}
