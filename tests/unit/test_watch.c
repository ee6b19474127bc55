/* Lists and watches of objects at and past the limit on values. Nothing is ever sent. */
#include "unit.h"
#include "workers/api/api.h"

static const struct options options = { .namespace = "intel-power" };
static struct watch watch;

/* Has the watch begin its next request, and plays the server's part. */
static struct exchange *next_reply(void)
{
    static struct http http = { .base_url = "" };

    if (!http.multi)
        http.multi = must(curl_multi_init());
    buffer_free(&watch.exchange.body);
    watch_run(&watch, &http);
    http_cancel(&watch.exchange);
    watch.exchange.status = 200;
    return &watch.exchange;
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
