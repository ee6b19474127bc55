#include <stdlib.h>

#include "api.h"
#include "wattle/log.h"

#define METADATA_ONLY "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"

enum {
    PAGE_ITEMS = 250,
    LIST_TIMEOUT_S = 60,
    WATCH_SECONDS = 600, /* at most: the server ends it, and we resume */
    SILENCE_MS = 100000, /* bookmarks come about once a minute */
    HEALTHY_MS = 1000,   /* a watch that lasted this long did not fail at its start */
    FIRST_RETRY_MS = 200,
    LAST_RETRY_MS = 10000,
    HTTP_NOT_FOUND = 404,
    HTTP_GONE = 410,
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

/* Returns whether the set changed. */
static bool store(struct watch *watch, json_t *set, json_t *object, bool deleted)
{
    AUTO_FREE char *key = text_format("%s/%s", json_text(object, "metadata.namespace"),
                                      json_text(object, "metadata.name"));
    const struct resource *resource = watch->resource;
    AUTO_JSON json_t *kept = deleted             ? NULL
                             : resource->project ? resource->project(object)
                                                 : json_project(object, resource->fields);
    const char *version = json_text(object, "metadata.resourceVersion");
    uint64_t number;

    if (text_scan_number(&version, INT64_MAX, &number))
        watch->newest_version = GREATER(watch->newest_version, number);
    if (!kept)
        return json_object_del(set, key) == 0;
    if (json_deeper_than(kept, MAX_NESTING)) /* its reconciler then refuses it, in these words */
        json_object_set_new(kept, "spec", json_string("nesting deeper than the limit of 64"));
    AUTO_FREE char *text = json_compact(kept);
    AUTO_JSON json_t *entry =
        json_pack("[o,b]", json_string_nocheck(text), resource->marks && resource->marks(kept));
    return !json_equal(entry, json_object_get(set, key)) && json_object_set(set, key, entry) == 0;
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

/* Steals `objects`. */
static void replace_objects(struct watch *watch, json_t *objects)
{
    watch->changed |= !json_equal(watch->objects, objects);
    json_decref(watch->objects);
    watch->objects = objects;
}

static void retry_later(struct watch *watch, const char *cause)
{
    int64_t pause_ms = jitter_ms(backoff_ms(watch->failures, FIRST_RETRY_MS, LAST_RETRY_MS));

    if (watch->failures == 0)
        watch->reread_at_ms = monotonic_ms() + watch->options->config_ttl_ms;
    watch->down = true;

    /* Once for an outage, and not for a single hiccup such as a server that restarts cleanly. */
    log_write(watch->failures++ == 1 ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
              "cannot follow %s, and will keep trying: %s", plural(watch), cause);
    watch->start_at_ms = monotonic_ms() + watch->exchange.retry_after_ms + pause_ms;
}

static void store_item(json_t *item, void *context)
{
    struct watch *watch = context;
    store(watch, watch->listing, item, false);
}

static void list_finished(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;

    if (!watch->listing)
        watch->listing = json_object();
    AUTO_JSON json_t *page =
        exchange->failure.code ? NULL
                               : json_stream_from_server(buffer_text(&exchange->body),
                                                         exchange->body.length, store_item, watch);

    watch->unserved = exchange->status == HTTP_NOT_FOUND;
    watch->reread_at_ms = monotonic_ms() + watch->options->config_ttl_ms;
    if (!*json_text(page, "metadata.resourceVersion")) {
        if (exchange->failure.code == EFBIG) /* a few huge objects must not stop a list */
            watch->page_items = GREATER(watch->page_items / 8, 1);
        /* Expired, only a re-read, or a first page of which a part may have been stored. */
        if (exchange->status == HTTP_GONE || watch->version || !watch->page_token)
            forget_pages(watch);
        retry_later(watch,
                    exchange->failure.code ? exchange->failure.text : "the reply is not a list");
        return;
    }

    replace_text(&watch->page_token, json_text(page, "metadata.continue"));
    if (watch->page_token)
        return;

    replace_objects(watch, watch->listing);
    watch->listing = NULL;
    watch->listed = true;
    watch->down = false;
    watch->lists++;
    replace_text(&watch->version, json_text(page, "metadata.resourceVersion"));
}

/* False if the watch cannot go on. */
static bool handle_event(struct watch *watch, const char *line, size_t bytes)
{
    AUTO_JSON json_t *event = json_event_from_server(line, bytes);
    json_t *object = json_at(event, "object");
    const char *type = json_text(event, "type");

    if (!object || text_equal(type, "ERROR")) {
        /* Mostly 410: the server no longer has the version that we resumed from. */
        const char *cause = object ? json_text(object, "message") : "an event is not JSON";
        error_set(&watch->exchange.failure, ESTALE, "%.300s",
                  *cause ? cause : "the server sent an error without a message");
        return false;
    }
    if (!text_equal(type, "BOOKMARK"))
        watch->changed |= store(watch, watch->objects, object, text_equal(type, "DELETED"));
    replace_text(&watch->version, json_text(object, "metadata.resourceVersion"));
    return true;
}

static bool events_arrived(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;
    struct buffer *body = &exchange->body;
    size_t start = 0;

    for (const char *end; body->length > watch->scanned_bytes &&
                          (end = memchr(body->data + watch->scanned_bytes, '\n',
                                        body->length - watch->scanned_bytes));) {
        size_t bytes = (size_t)(end - body->data) - start;
        if (!watch->skipping && bytes > 0 && !handle_event(watch, body->data + start, bytes))
            return false;
        watch->skipping = false;
        watch->scanned_bytes = start += bytes + 1;
    }
    buffer_drop_front(body, start);

    if (body->length > MAX_DOCUMENT_BYTES && !watch->skipping) {
        log_error("%s: an event is larger than the limit of 8 MiB, and is ignored", plural(watch));
        watch->skipping = true;
    }
    if (watch->skipping || (body->length == 0 && body->capacity > MAX_DOCUMENT_BYTES / 128))
        buffer_free(body);
    watch->scanned_bytes = body->length;
    return true;
}

static void watch_finished(struct exchange *exchange)
{
    struct watch *watch = (struct watch *)exchange;
    bool healthy = exchange->status == 200 && monotonic_ms() - watch->began_ms >= HEALTHY_MS;

    if (exchange->failure.code == ESTALE || exchange->status == HTTP_GONE ||
        exchange->status == HTTP_NOT_FOUND)
        forget_position(watch);
    if (healthy)
        watch->failures = watch->lists = 0;
    if (!healthy || exchange->failure.code)
        retry_later(watch,
                    exchange->failure.code ? exchange->failure.text : "the watch ended at once");
}

static void add_selection(struct buffer *path, const struct watch *watch)
{
    const struct resource *resource = watch->resource;
    bool slo = resource->scope == ONLY_SLO_CONFIG;
    const char *namespace = slo ? watch->options->slo_namespace : watch->options->namespace;
    const char *name = slo ? watch->options->slo_name : resource->name;

    http_add_path(path, resource->kind, resource->scope == EVERYWHERE ? "" : namespace, "");
    if (resource->node_field || name) {
        AUTO_FREE char *selector =
            name ? text_format("metadata.name=%s", name)
                 : text_format("%s=%s", resource->node_field, watch->options->node_name);
        http_add_query(path, "fieldSelector", selector);
    }
    if (resource->label_selector)
        http_add_query(path, "labelSelector", resource->label_selector);
}

static void start(struct watch *watch, struct http *http, bool listing)
{
    AUTO_BUFFER struct buffer path = { 0 };
    struct http_request request = { .method = "GET", .timeout_s = LIST_TIMEOUT_S };

    add_selection(&path, watch);
    if (listing) {
        /* A stale list from a lagging server could undo a newer plan, so never just any version. */
        if (watch->floor) {
            http_add_query(&path, "resourceVersion", watch->floor);
            http_add_query(&path, "resourceVersionMatch", "NotOlderThan");
        }
        replace_text(&watch->floor, "");
        AUTO_FREE char *limit = text_format("%u", watch->page_items);
        http_add_query(&path, "limit", limit);
        http_add_query(&path, "continue", watch->page_token ? watch->page_token : "");
    } else {
        int64_t seconds = jitter_ms(WATCH_SECONDS);
        http_add_query(&path, "resourceVersion", watch->version);
        buffer_printf(&path, "&watch=true&allowWatchBookmarks=true&timeoutSeconds=%lld",
                      (long long)seconds);
        request.timeout_s += seconds;
    }
    if (watch->resource->metadata_only)
        request.accept = listing ? METADATA_ONLY "List" : METADATA_ONLY;
    request.path = path.data;

    watch->exchange.finished = listing ? list_finished : watch_finished;
    watch->exchange.streamed = listing ? NULL : events_arrived;
    watch->began_ms = monotonic_ms();
    watch->scanned_bytes = 0;
    watch->skipping = false;
    http_start(http, &watch->exchange, &request);
}

void watch_open(struct watch *watch, const struct resource *resource, const struct options *options)
{
    *watch = (struct watch){ .resource = resource, .options = options, .page_items = PAGE_ITEMS };
}

/* When the next request is due, and whether it is a list. */
static int64_t next_request_ms(const struct watch *watch, bool *listing)
{
    /* A second list may be needed at once, to replace a version that has expired. No more. */
    bool spaced = watch->lists >= 2 && !watch->page_token;

    *listing = !watch->version || watch->page_token;
    if (*listing)
        return spaced ? GREATER(watch->start_at_ms, watch->reread_at_ms) : watch->start_at_ms;

    /* Something in between may break watches and let lists through. */
    *listing = watch->down && watch->reread_at_ms <= GREATER(watch->start_at_ms, monotonic_ms());
    return *listing ? watch->reread_at_ms : watch->start_at_ms;
}

int64_t watch_run(struct watch *watch, struct http *http)
{
    struct exchange *exchange = &watch->exchange;
    bool listing;

    /* One stream can stall on a connection that lives. Resuming costs next to nothing. */
    if (exchange->handle && monotonic_ms() - exchange->heard_ms >= SILENCE_MS) {
        http_cancel(exchange);
        watch->failures = watch->lists = 0;
    }
    if (watch->down && exchange->streamed && http_status(exchange) == 200)
        watch->down = false;
    if (!exchange->handle && monotonic_ms() >= next_request_ms(watch, &listing))
        start(watch, http, listing);
    return exchange->handle ? exchange->heard_ms + SILENCE_MS : next_request_ms(watch, &listing);
}

void watch_relist(struct watch *watch)
{
    http_cancel(&watch->exchange);
    forget_position(watch);
    watch->failures = watch->lists = 0;
    watch->start_at_ms = 0;
}

void watch_pause(struct watch *watch)
{
    watch_relist(watch);
    watch->unserved = false;
}

bool watch_any_marked(const struct watch *watch)
{
    const char *key;
    json_t *entry;

    json_object_foreach (watch->objects, key, entry)
        if (json_is_true(json_array_get(entry, 1)))
            return true;
    return false;
}

void watch_encode(const struct watch *watch, enum kind kind, struct buffer *out)
{
    const char *key;
    json_t *entry;

    json_object_foreach (watch->objects, key, entry)
        if (kind != KIND_POD || json_is_true(json_array_get(entry, 1)))
            rows_encode_document(kind, json_string_value(json_array_get(entry, 0)), out);
}

void watch_print(const struct watch *watch, struct buffer *out)
{
    const char *key, *separator = "";
    json_t *entry;

    buffer_printf(out, "[");
    json_object_foreach (watch->objects, key, entry) {
        buffer_printf(out, "%s%s", separator, json_string_value(json_array_get(entry, 0)));
        separator = ",";
    }
    buffer_printf(out, "]");
}

void watch_absorb(struct watch *watch, const json_t *objects, bool complete)
{
    json_t *set = watch->objects && !complete ? json_copy(watch->objects) : json_object();

    JSON_EACH (objects, object)
        store(watch, set, object, false);
    replace_objects(watch, set);

    /* Events since the last version would not undo this. */
    if (watch->changed && watch->version) {
        http_cancel(&watch->exchange);
        forget_position(watch);
    }
}
