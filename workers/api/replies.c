/* Handles the server's replies to a watch's requests. */
#include <stdlib.h>

#include "api.h"
#include "wattle/base/log.h"

enum {
    HEALTHY_MS = 1000, /* a watch that lasted this long did not fail at its start */
    FIRST_RETRY_MS = 200,
    LAST_RETRY_MS = 10000,
};

static void replace_text(char **text, const char *with)
{
    free(*text);
    *text = *with ? text_format("%s", with) : NULL;
}

static const char *plural(const struct watch *watch)
{
    return row_type_name(watch->resource->kind);
}

static void forget_pages(struct watch *watch)
{
    replace_text(&watch->page_token, "");
    json_decref(watch->listing);
    watch->listing = NULL;
}

static void forget_position(struct watch *watch)
{
    replace_text(&watch->version, "");
    forget_pages(watch);
}

static void forget_reply(struct watch *watch)
{
    json_reader_free(watch->reader);
    json_decref(watch->event_object);
    watch->reader = NULL;
    watch->event_object = NULL;
    watch->within_event = false;
}

static void back_off(struct watch *watch)
{
    watch->start_at_ms = monotonic_ms() + watch->exchange.retry_after_ms +
                         jitter_ms(backoff_ms(watch->failures++, FIRST_RETRY_MS, LAST_RETRY_MS));
}

static void retry_later(struct watch *watch, const char *cause)
{
    if (watch->failures == 0)
        watch->reread_at_ms = monotonic_ms() + watch->options->config_ttl_ms;
    watch->down = true;

    /* Warn once per outage, and not for a single failure such as a clean server restart. */
    log_write(watch->failures == 1 ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
              "cannot follow %s, and will keep trying: %s", plural(watch), cause);
    back_off(watch);
}

/* Treats the kind as empty, and keeps listing it until its CRD is installed. */
static void do_without_crd(struct watch *watch)
{
    if (!watch->resource->feature) /* a feature's worker would try to create its object */
        watch_replace_objects(watch, json_object());
    watch->unserved = watch->listed = true;
    watch->down = false;
    watch->lists = 0;
    back_off(watch);
}

static void discovery_finished(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;

    watch->discovery = discovery_next(watch->discovery, watch->resource->kind, exchange);
    if (watch->discovery == DISCOVERY_MISSING)
        do_without_crd(watch);
    else if (watch->discovery == DISCOVERY_UNCONFIRMED)
        retry_later(watch, "HTTP 404, but the server does not confirm that the CRD is missing");
}

static void store_item(json_t *item, void *context)
{
    struct watch *watch = context;
    uint64_t version = resource_version(item);

    watch->newest_listed = MAX(watch->newest_listed, version);
    if (watch->missed && !watch->listed)
        missed_inspect(watch->missed, item);
    watch_store(watch, watch->listing, item, false);
}

static bool items_arrived(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;
    struct buffer *body = &exchange->body;

    int result = json_reader_add(watch->reader, body->data, body->length, &exchange->failure);
    buffer_clear(body);
    return result == 0;
}

static void list_failed(struct watch *watch)
{
    const struct exchange *exchange = &watch->exchange;
    int code = exchange->failure.code;

    /* A few huge objects must not stop a list. */
    if (exchange->status == HTTP_OK && (code == EFBIG || code == ETIMEDOUT))
        watch->page_items = MAX(watch->page_items / 8, 1);
    if (exchange->status == HTTP_GONE || watch->version) /* expired, or only a re-read */
        forget_pages(watch);
    if (exchange->status == HTTP_GATEWAY_TIMEOUT)
        watch->listed_version = 0;

    if (exchange->status == HTTP_FORBIDDEN && kinds[watch->resource->kind].is_addition &&
        (!watch->listed || watch->unserved)) {
        watch->is_forbidden = true;
        do_without_crd(watch);
        return;
    }
    if (exchange->status == HTTP_NOT_FOUND) {
        watch->is_forbidden = false;
        forget_position(watch);
        if (watch->unserved) {
            do_without_crd(watch);
            return;
        }
        watch->discovery = discovery_begin(watch->resource->kind);
        if (watch->discovery != DISCOVERY_UNCONFIRMED)
            return;
    }
    retry_later(watch, code ? exchange->failure.text : "the reply is not a list");
}

static void list_finished(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;
    bool whole = !exchange->failure.code && items_arrived(exchange);
    AUTO_JSON json_t *page = json_reader_finish(watch->reader);

    watch->reread_at_ms = monotonic_ms() + watch->options->config_ttl_ms;
    if (!whole || !*json_text(page, "metadata.resourceVersion")) {
        list_failed(watch);
        return;
    }

    replace_text(&watch->page_token, json_text(page, "metadata.continue"));
    if (watch->page_token)
        return;

    if (resource_version(page) < watch->newest_version) /* etcd has been restored */
        watch->newest_version = watch->newest_listed;
    watch_replace_objects(watch, watch->listing);
    watch->listing = NULL;
    watch->listed_version = resource_version(page);
    watch->listed = true;
    watch->down = watch->unserved = watch->was_cut_off = watch->expects_news = false;
    watch->lists++;
    replace_text(&watch->version, json_text(page, "metadata.resourceVersion"));
}

static void hold_event_object(json_t *object, void *context)
{
    struct watch *watch = context;

    json_decref(watch->event_object);
    watch->event_object = json_incref(object);
}

/* Handles the event on a line that has just ended. False if the watch cannot go on. */
static bool handle_event(struct watch *watch)
{
    AUTO_JSON json_t *event = json_reader_finish(watch->reader);
    AUTO_JSON json_t *object = watch->event_object;
    const char *type = json_text(event, "type");

    watch->event_object = NULL;
    if (!event || !object || text_equal(type, "ERROR")) {
        /* Mostly 410: the server no longer has the version that we resumed from. */
        const char *cause = event && object ? json_text(object, "message") : "an event is not JSON";
        error_set(&watch->exchange.failure, ESTALE, "%.300s",
                  *cause ? cause : "the server sent an error without a message");
        return false;
    }
    if (text_equal(type, "BOOKMARK"))
        watch->expects_news = true;
    else
        watch->changed |= watch_store(watch, watch->objects, object, text_equal(type, "DELETED"));
    replace_text(&watch->version, json_text(object, "metadata.resourceVersion"));
    return true;
}

static bool events_arrived(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;
    struct buffer *body = &exchange->body;

    for (size_t at = 0; at < body->length;) {
        const char *newline = memchr(body->data + at, '\n', body->length - at);
        size_t bytes = newline ? (size_t)(newline - body->data) - at : body->length - at;

        if (json_reader_add(watch->reader, body->data + at, bytes, &exchange->failure) < 0) {
            exchange->failure.code = ESTALE; /* resuming would bring the same event again */
            return false;
        }
        watch->within_event |= bytes > 0;
        if (newline && watch->within_event && !handle_event(watch))
            return false;
        watch->within_event &= !newline;
        at += bytes + 1;
    }
    buffer_free(body);
    return true;
}

static void watch_finished(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;
    bool healthy = exchange->status == HTTP_OK && monotonic_ms() - watch->began_ms >= HEALTHY_MS;

    /* After a watch that ended early, the next may reach a server with another history. */
    watch->expects_news = exchange->failure.code || monotonic_ms() < watch->ends_at_ms;
    watch->was_cut_off |=
        exchange->failure.code == ETIMEDOUT ||
        (exchange->status != HTTP_OK && exchange->status != HTTP_TOO_MANY_REQUESTS);
    watch->found_no_server = exchange->status == 0 || exchange->status >= HTTP_SERVER_ERROR;
    if (exchange->failure.code == ESTALE || exchange->status == HTTP_GONE ||
        exchange->status == HTTP_NOT_FOUND)
        forget_position(watch);
    if (healthy)
        watch->failures = watch->lists = 0;
    if (!healthy || exchange->failure.code)
        retry_later(watch,
                    exchange->failure.code ? exchange->failure.text : "the watch ended at once");
}

void watch_expect(struct watch *watch, enum watch_request request)
{
    static const struct {
        void (*finished)(struct exchange *exchange);
        bool (*streamed)(struct exchange *exchange);
        json_item_fn *each;
    } handlers[] = {
        [REQUEST_LIST] = { list_finished, items_arrived, store_item },
        [REQUEST_WATCH] = { watch_finished, events_arrived, hold_event_object },
        [REQUEST_DISCOVERY] = { discovery_finished, NULL, NULL },
    };

    if (request == REQUEST_LIST && !watch->page_token) {
        forget_pages(watch);
        watch->listing = json_object();
        watch->newest_listed = 0;
    }
    forget_reply(watch);
    watch->reader =
        json_reader_new(resource_read_limit(watch->resource), handlers[request].each, watch);
    watch->exchange.finished = handlers[request].finished;
    watch->exchange.streamed = handlers[request].streamed;
    watch->request = request;
    watch->began_ms = monotonic_ms();
}

void watch_abandon(struct watch *watch)
{
    http_cancel(&watch->exchange);
    forget_position(watch);
    forget_reply(watch);
    watch->discovery = DISCOVERY_UNCONFIRMED;
}
