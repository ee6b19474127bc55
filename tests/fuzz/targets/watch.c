/*
 * What an API server sends: a list on the first line, whose kind picks the resource, and then a
 * stream of events. The objects go on through the agent's reconcilers, or the operator's.
 */
#include <stdlib.h>

#include "scenario.h"
#include "workers/api/api.h"

/* Has the watch begin its next request, and plays the server's part. Nothing is ever sent. */
static struct exchange *next_reply(struct watch *watch)
{
    static struct http http = { .base_url = "" };

    if (!http.multi)
        http.multi = check_alloc(curl_multi_init());
    watch_run(watch, &http);
    http_cancel(&watch->exchange);
    watch->exchange.status = 200;
    return &watch->exchange;
}

static void follow(struct watch *watch, struct buffer list, struct buffer events, size_t step_bytes)
{
    struct exchange *exchange = next_reply(watch);

    buffer_add(&exchange->body, list.data, list.length);
    exchange->finished(exchange);
    buffer_free(&exchange->body);
    if (!watch->version)
        return;

    exchange = next_reply(watch);
    for (size_t at = 0; at < events.length; at += step_bytes) {
        buffer_add(&exchange->body, events.data + at, MIN(step_bytes, events.length - at));
        if (!exchange->streamed(exchange)) {
            require_reason(&exchange->failure);
            break;
        }
    }
    exchange->finished(exchange);
}

static void encode_stream(const struct resource *resource, struct buffer list, struct buffer events,
                          size_t step_bytes, struct buffer *out)
{
    struct watch watch;

    watch_open(&watch, resource, &scenario_options);
    follow(&watch, list, events, step_bytes);
    scenario_encode_watch(&watch, out);
    watch_pause(&watch);
    json_decref(watch.objects);
}

/* False if the role does not watch that kind. */
static bool take_objects(const struct role *role, const struct buffer *input, struct rows *out)
{
    struct buffer events = *input, list = *input;

    fuzz_next_line(&events, &list);
    for (const struct resource *resource = role->resources;
         resource < role->resources + role->resource_count; resource++) {
        AUTO_FREE char *list_kind = text_format("\"%sList\"", kinds[resource->kind].name);
        AUTO_BUFFER struct buffer at_once = { 0 };
        AUTO_BUFFER struct buffer in_pieces = { 0 };
        row_mask type = ROW_BIT(resource->kind);
        struct error err;

        if (!memmem(list.data, list.length, list_kind, strlen(list_kind)))
            continue;
        encode_stream(resource, list, events, input->length, &at_once);
        encode_stream(resource, list, events, 1 + input->length % 64, &in_pieces);
        REQUIRE(buffer_equal(&at_once, &in_pieces));

        REQUIRE(rows_check(&at_once, type, &err) == 0);
        rows_decode(&at_once, type, out);
        scenario_add(out, ~type);
        rows_sort_objects(out, ALL_ROWS);
        return true;
    }
    return false;
}

/* A worker keeps the objects that it has parsed, so no reconciler may change one. */
static void reconcile(const struct role *role, const struct buffer *input)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_BUFFER struct buffer before = { 0 };
    AUTO_BUFFER struct buffer after = { 0 };

    if (!take_objects(role, input, &rows))
        return;
    rows_encode(&rows, ROW_BIT(KINDS) - 1, &before);
    if (role == &agent_role)
        scenario_run_agent(&rows, NULL);
    else
        scenario_reconcile(&operator_daemon, &rows, NULL);
    rows_encode(&rows, ROW_BIT(KINDS) - 1, &after);
    REQUIRE(buffer_equal(&before, &after));
}

FUZZ_TARGET(watch)
{
    reconcile(&agent_role, input);
    reconcile(&operator_role, input);
}
