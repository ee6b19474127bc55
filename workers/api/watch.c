/* The requests that follow one resource: lists, watches, and questions about its CRD. */
#include <inttypes.h>

#include "api.h"

enum {
    PAGE_ITEMS = 250,
    LIST_TIMEOUT_S = 60,
    WATCH_SECONDS = 600, /* at most: the server ends it, and we resume */
    SILENCE_MS = 100000, /* bookmarks come about once a minute */
};

static void add_selection(struct buffer *path, const struct watch *watch)
{
    const struct resource *resource = watch->resource;
    bool slo = resource->scope == IN_SLO_NAMESPACE;
    const char *namespace = slo ? watch->options->slo_namespace : watch->options->namespace;
    const char *name =
        resource->name_option
            ? *(const char *const *)((const char *)watch->options + resource->name_option)
        : resource->is_followed ? watch->followed_name
                                : resource->name;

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

/* Whether the server picks the objects from all of their kind, which may be a great many. */
static bool is_search(const struct resource *resource)
{
    return resource->kind == KIND_POD || resource->label_selector;
}

/*
 * A search is cheap only in the server's cache. A list with a limit, or without a version, may be
 * made from etcd instead, and after an outage every agent lists at once. So a search has no limit
 * unless it has proved too large, and takes any version that is no older than what has been seen.
 * An older one, which resourceVersion=0 would allow, could undo a newer plan.
 */
static void add_list_options(struct buffer *path, const struct watch *watch)
{
    if (is_search(watch->resource) && watch->listed_version && !watch->page_token) {
        AUTO_FREE char *oldest =
            text_format("%" PRIu64, MAX(watch->listed_version, watch->newest_version));
        http_add_query(path, "resourceVersion", oldest);
        http_add_query(path, "resourceVersionMatch", "NotOlderThan");
    }
    if (!is_search(watch->resource) || watch->page_items < PAGE_ITEMS) {
        AUTO_FREE char *limit = text_format("%u", watch->page_items);
        http_add_query(path, "limit", limit);
    }
    http_add_query(path, "continue", watch->page_token ? watch->page_token : "");
}

static void start_list(struct watch *watch, struct http *http)
{
    AUTO_BUFFER struct buffer path = { 0 };

    add_selection(&path, watch);
    add_list_options(&path, watch);
    watch_expect(watch, REQUEST_LIST);
    http_start(http, &watch->exchange,
               &(struct http_request){ "GET", path.data, .timeout_s = LIST_TIMEOUT_S });
}

static void start_watch(struct watch *watch, struct http *http)
{
    AUTO_BUFFER struct buffer path = { 0 };
    long seconds = (long)jitter_ms(WATCH_SECONDS);

    add_selection(&path, watch);
    http_add_query(&path, "resourceVersion", watch->version);
    buffer_printf(&path, "&watch=true&allowWatchBookmarks=true&timeoutSeconds=%ld", seconds);

    watch->ends_at_ms = monotonic_ms() + INT64_C(1000) * (seconds - 1);
    watch_expect(watch, REQUEST_WATCH);
    http_start(http, &watch->exchange,
               &(struct http_request){ "GET", path.data, .timeout_s = LIST_TIMEOUT_S + seconds });
}

static void start_next(struct watch *watch, struct http *http, bool listing)
{
    AUTO_FREE char *path = discovery_path(watch->discovery, watch->resource->kind);

    if (!path) {
        (listing ? start_list : start_watch)(watch, http);
        return;
    }
    watch_expect(watch, REQUEST_DISCOVERY);
    http_start(http, &watch->exchange,
               &(struct http_request){ "GET", path, .timeout_s = LIST_TIMEOUT_S });
}

void watch_open(struct watch *watch, const struct resource *resource, const struct options *options)
{
    *watch = (struct watch){ .resource = resource, .options = options, .page_items = PAGE_ITEMS };
}

/* The second list may follow at once, to replace an expired version. Later lists are spaced. */
static int64_t next_list_ms(const struct watch *watch)
{
    bool spaced = watch->lists >= 2 && !watch->page_token;
    return spaced ? MAX(watch->start_at_ms, watch->reread_at_ms) : watch->start_at_ms;
}

/* When the next request is due, and whether it is a list. */
static int64_t next_request_ms(const struct watch *watch, bool *listing)
{
    *listing = !watch->version || watch->page_token;
    if (*listing)
        return watch->discovery >= DISCOVERY_ASK_RESOURCES ? 0 : next_list_ms(watch);

    /* A proxy may break watches and let lists through, so list while watches fail. */
    *listing = watch->down && watch->reread_at_ms <= MAX(watch->start_at_ms, monotonic_ms());
    return *listing ? watch->reread_at_ms : watch->start_at_ms;
}

/*
 * Ends the request in progress if it is stale or silent. Returns when to check it again.
 *
 * After etcd is restored from a backup, our version may be ahead of the server's. The server
 * accepts such a watch, sends nothing until its versions have caught up, not even bookmarks, and
 * never reports what the restore undid. So the version is discarded after an outage, or when
 * bookmarks stop. Silence alone proves nothing: a kind that nobody writes may get no bookmarks.
 */
static int64_t check_request(struct watch *watch)
{
    struct exchange *exchange = &watch->exchange;
    bool watching = watch->request == REQUEST_WATCH && http_status(exchange) == HTTP_OK;
    int64_t silent_at_ms = exchange->heard_ms + SILENCE_MS;
    int64_t list_at_ms = watching && watch->was_cut_off ? next_list_ms(watch) : NEVER_MS;

    watch->down &= !watching;
    if (monotonic_ms() >= list_at_ms) {
        watch_abandon(watch);
    } else if (monotonic_ms() >= silent_at_ms) {
        /* One stream can stall on a connection that lives. Resuming costs next to nothing. */
        http_cancel(exchange);
        watch->failures = watch->lists = 0;
        if (watch->expects_news)
            watch_abandon(watch);
    }
    return MIN(list_at_ms, silent_at_ms);
}

int64_t watch_run(struct watch *watch, struct http *http)
{
    bool listing;

    if (watch->exchange.handle) {
        int64_t check_at_ms = check_request(watch);
        if (watch->exchange.handle)
            return check_at_ms;
    }
    int64_t due_ms = next_request_ms(watch, &listing);
    if (monotonic_ms() < due_ms)
        return due_ms;
    start_next(watch, http, listing);
    return watch->exchange.heard_ms + SILENCE_MS;
}

/* A watch may sit out a whole outage in one pause or one slow request, and so never see it. */
void watches_share_outage(struct watch *watches, size_t count)
{
    bool outage = false;

    for (size_t i = 0; i < count; i++) {
        outage |= watches[i].found_no_server;
        watches[i].found_no_server = false;
    }
    for (size_t i = 0; outage && i < count; i++)
        watches[i].was_cut_off = true;
}

void watch_relist(struct watch *watch)
{
    watch_abandon(watch);
    watch->listed_version = 0;
    watch->failures = watch->lists = 0;
    watch->start_at_ms = 0;
}

void watch_pause(struct watch *watch)
{
    watch_relist(watch);
    watch->unserved = false;
}

void watch_follow(struct watch *watch, const char *name)
{
    if (text_equal(name, watch->followed_name))
        return;
    TEXT_COPY(watch->followed_name, name);
    watch_pause(watch);
    json_decref(watch->objects);
    watch->objects = NULL;
    watch->changed = false;
}
