/* Lists and watches: objects at and past the limits, and silence. Nothing is ever sent. */
#include "unit.h"
#include "workers/api/api.h"

static const struct options options = { .namespace = "intel-power", .config_ttl_ms = 15000 };
static struct watch watch;
static struct http http = { .base_url = "" };

/* Has the watch begin its next request, and plays the server's part. */
static struct exchange *next_reply(void)
{
    if (!http.multi)
        http.multi = check_alloc(curl_multi_init());
    buffer_free(&watch.exchange.body);
    watch_run(&watch, &http);
    http_cancel(&watch.exchange);
    watch.exchange.status = 200;
    return &watch.exchange;
}

static void answer_with_empty_list(struct exchange *reply)
{
    buffer_printf(&reply->body, "{\"metadata\":{\"resourceVersion\":\"7\"},\"items\":[]}");
    reply->finished(reply);
    buffer_free(&reply->body);
}

static void begin_watching(const struct resource *resource)
{
    watch_open(&watch, resource, &options);
    answer_with_empty_list(next_reply());
}

/* How many items each part of an object has, besides the object's ten other values. */
static const struct shape {
    size_t metadata, spec, status;
    bool within_limit;
} shapes[] = {
    { 1, MAX_OBJECT_VALUES - 12, 1, true },
    { 1, MAX_OBJECT_VALUES - 11, 1, false },
    { 150000, 120000, 1, false },
    { 130000, 140000, 130000, false },
};

static void add_zeros(struct buffer *out, const char *before, size_t count)
{
    buffer_printf(out, "%s[0", before);
    while (--count)
        buffer_add(out, ",0", 2);
    buffer_add(out, "]", 1);
}

static void add_object(struct buffer *out, const char *before, const struct shape *shape,
                       const char *after)
{
    buffer_printf(out, "%s{\"kind\":\"PowerConfig\",\"metadata\":{", before);
    add_zeros(out, "\"managedFields\":", shape->metadata);
    buffer_printf(out, ",\"name\":\"big\",\"resourceVersion\":\"8\",\"labels\":{\"a\":\"b\"}}");
    add_zeros(out, ",\"spec\":", shape->spec);
    add_zeros(out, ",\"status\":", shape->status);
    buffer_printf(out, "}%s", after);
}

static void assert_holds_only(const struct shape *shape)
{
    AUTO_BUFFER struct buffer text = { 0 };

    watch_print(&watch, &text);
    AUTO_JSON json_t *objects = json_loads(text.data, 0, NULL);
    json_t *object = json_array_get(objects, 0);
    ck_assert_uint_eq(json_array_size(objects), 1);
    ck_assert_str_eq(json_text(object, "metadata.name"), "big");
    ck_assert_str_eq(json_text(object, "metadata.labels.a"), "b");
    if (shape->within_limit)
        ck_assert_uint_eq(json_array_size(json_at(object, "spec")), shape->spec);
    else
        ck_assert_str_eq(json_text(object, "spec"), TOO_MANY_VALUES);
}

TEST_CASES(a_huge_object_keeps_its_name_until_it_is_deleted, COUNT_OF(shapes))
{
    watch_open(&watch, &agent_role.resources[0], &options);
    struct exchange *reply = next_reply();
    add_object(&reply->body, "{\"metadata\":{\"resourceVersion\":\"7\"},\"items\":[", &shapes[_i],
               "]}");
    reply->finished(reply);
    assert_holds_only(&shapes[_i]);

    reply = next_reply();
    add_object(&reply->body, "{\"type\":\"DELETED\",\"object\":", &shapes[_i], "}\n");
    ck_assert(reply->streamed(reply));
    ck_assert_uint_eq(json_object_size(watch.objects), 0);
    ck_assert_pstr_eq(watch.version, "8");

    add_object(&reply->body, "{\"type\":\"ADDED\",\"object\":", &shapes[_i], "}\n");
    ck_assert(reply->streamed(reply));
    assert_holds_only(&shapes[_i]);
}
END_TEST

TEST(a_pod_with_too_many_values_keeps_its_name_and_its_phase)
{
    static const char *const phases[] = { "Running", "Failed" };
    AUTO_BUFFER struct buffer text = { 0 };

    begin_watching(pod_resource());
    struct exchange *reply = next_reply();
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        buffer_printf(&reply->body, "{\"type\":\"MODIFIED\",\"object\":{\"metadata\":{");
        add_zeros(&reply->body, "\"name\":\"big\",\"uid\":\"1\",\"labels\":", 130000);
        add_zeros(&reply->body, "},\"spec\":{\"containers\":", 140000);
        add_zeros(&reply->body, "},\"status\":{\"containerStatuses\":", 130000);
        buffer_printf(&reply->body, ",\"phase\":\"%s\"}}}\n", phases[i]);
        ck_assert(reply->streamed(reply));
        watch_print(&watch, &text);
    }
    assert_contains(text.data, "\"uid\":\"1\"");
    assert_contains(text.data, "\"phase\":\"Running\"");
    ck_assert_uint_eq(json_object_size(watch.objects), 0);
}
END_TEST

TEST(a_pod_that_jansson_refuses_keeps_its_containers)
{
    AUTO_BUFFER struct buffer text = { 0 };

    begin_watching(pod_resource());
    struct exchange *reply = next_reply();
    buffer_printf(
        &reply->body,
        "{\"type\":\"ADDED\",\"object\":{\"metadata\":{\"name\":\"odd\","
        "\"managedFields\":[{\"\\u0000\":100000000000000000000}]},\"spec\":{\"containers\":"
        "[{\"name\":\"main\",\"resources\":{\"requests\":{\"cpu\":\"2\"}}}]}}}\n");
    ck_assert(reply->streamed(reply));
    watch_print(&watch, &text);
    assert_contains(text.data, "{\"requests\":{\"cpu\":\"2\"}}");
}
END_TEST

static enum watch_request request_after_silence(void)
{
    watch.start_at_ms = 0;
    watch_run(&watch, &http);
    ck_assert_int_eq(watch.request, REQUEST_WATCH);
    watch.exchange.heard_ms -= 3600000;
    watch_run(&watch, &http);
    http_cancel(&watch.exchange);
    return watch.request;
}

TEST(a_server_that_sends_no_bookmarks_is_not_asked_for_lists)
{
    begin_watching(&agent_role.resources[0]);
    for (unsigned i = 0; i < 3; i++)
        ck_assert_int_eq(request_after_silence(), REQUEST_WATCH);
}
END_TEST

TEST_CASES(silence_after_a_bookmark_or_a_break_calls_for_one_list, 2)
{
    begin_watching(&agent_role.resources[0]);
    struct exchange *reply = next_reply();
    if (_i == 0) {
        buffer_printf(&reply->body, "{\"type\":\"BOOKMARK\",\"object\":"
                                    "{\"metadata\":{\"resourceVersion\":\"9\"}}}\n");
        ck_assert(reply->streamed(reply));
    } else {
        reply->finished(reply);
    }
    ck_assert_int_eq(request_after_silence(), REQUEST_LIST);

    answer_with_empty_list(reply);
    ck_assert_int_eq(request_after_silence(), REQUEST_WATCH);
}
END_TEST

TEST_CASES(an_outage_that_only_another_watch_saw_calls_for_a_list_too, 3)
{
    static const long statuses[] = { 403, 0, 503 }; /* a refusal says nothing about other kinds */

    begin_watching(&agent_role.resources[0]);
    struct exchange *reply = next_reply();
    reply->status = statuses[_i];
    reply->failure.code = ECONNREFUSED;
    reply->finished(reply);

    struct watch both[2] = { watch };
    watches_share_outage(both, COUNT_OF(both));
    ck_assert_int_eq(both[1].was_cut_off, _i > 0);

    both[1].was_cut_off = false;
    watches_share_outage(both, COUNT_OF(both));
    ck_assert(!both[1].was_cut_off);
}
END_TEST
