/* What an API server will store and send, and jansson alone would refuse. */
#include "unit.h"
#include "wattle/json/json_list.h"
#include "workers/webhook/webhook.h"

static json_t *from_server(const char *text)
{
    return json_from_server(text, strlen(text));
}

static const struct {
    const char *value, *reason;
} unparsable[] = {
    { "100000000000000000000", "too big integer" },
    { "{\"a\\u0000\":1}", "NUL byte in object key" },
    { "\"\xff\"", "0xff" },
};

TEST_CASES(an_unparsable_value_costs_only_the_spec_that_holds_it, COUNT_OF(unparsable))
{
    const char *value = unparsable[_i].value;
    AUTO_FREE char *text =
        text_format("{\"items\":[{\"kind\":\"A\",\"metadata\":{\"name\":\"a\"},\"spec\":[%s],"
                    "\"status\":{\"x\":1}},"
                    "{\"spec\":{\"max\":1500,\"note\":\"\\u0000\"}}]}",
                    value);
    AUTO_JSON json_t *list = from_server(text);
    json_t *broken = json_array_get(json_at(list, "items"), 0);
    json_t *usable = json_array_get(json_at(list, "items"), 1);

    assert_contains(json_text(broken, "spec"), unparsable[_i].reason);
    ck_assert_str_eq(json_text(broken, "kind"), "A");
    ck_assert_str_eq(json_text(broken, "metadata.name"), "a");
    ck_assert_ptr_nonnull(json_at(broken, "status.x"));
    ck_assert_int_eq(json_integer_value(json_at(usable, "spec.max")), 1500);
}
END_TEST

static json_t *review_of_update(const char *old_spec, const char *new_spec)
{
    AUTO_FREE char *text = text_format(
        "{\"request\":{\"uid\":\"1\",\"object\":{\"spec\":%s},\"oldObject\":{\"spec\":%s}}}",
        new_spec, old_spec);
    return review_parse(text, strlen(text));
}

TEST_CASES(a_review_with_an_unparsable_spec_can_be_answered, COUNT_OF(unparsable))
{
    AUTO_JSON json_t *breaking = review_of_update("{}", unparsable[_i].value);
    AUTO_JSON json_t *mending = review_of_update(unparsable[_i].value, "{}");
    AUTO_JSON json_t *keeping = review_of_update(unparsable[_i].value, unparsable[_i].value);

    ck_assert_str_eq(json_text(breaking, "request.uid"), "1");
    assert_contains(json_text(breaking, "request.object.spec"), unparsable[_i].reason);
    ck_assert_str_eq(json_text(breaking, "request.oldObject.spec"), "");
    ck_assert(json_is_object(json_at(mending, "request.object.spec")));
    ck_assert(
        json_equal(json_at(keeping, "request.object"), json_at(keeping, "request.oldObject")));
}
END_TEST

TEST(an_item_of_any_depth_is_too_deep_and_leaves_the_others_whole)
{
    AUTO_BUFFER struct buffer text = { 0 };

    buffer_printf(&text, "{\"items\":[{\"spec\":");
    for (unsigned level = 0; level < 5000; level++)
        buffer_printf(&text, "{\"]\":[");
    for (unsigned level = 0; level < 5000; level++)
        buffer_printf(&text, "]}");
    buffer_printf(&text, "},{\"max\":1500}]}");

    AUTO_JSON json_t *list = from_server(text.data);
    json_t *items = json_at(list, "items");
    ck_assert_str_eq(json_text(json_array_get(items, 0), "spec"), TOO_DEEP);
    ck_assert_int_eq(json_integer_value(json_at(json_array_get(items, 1), "max")), 1500);
}
END_TEST

TEST(what_is_broken_besides_is_still_refused)
{
    ck_assert_ptr_null(from_server("{\"\\u0000\":\""));
    ck_assert_ptr_null(from_server("{\"\\u0000\":\"\\"));
    ck_assert_ptr_null(from_server("{\"a\":1}]]"));
}
END_TEST

static void add_zeros(struct buffer *text, const char *before, size_t count, const char *after)
{
    buffer_printf(text, "%s[0", before);
    while (--count)
        buffer_add(text, ",0", 2);
    buffer_printf(text, "]%s", after);
}

TEST(each_item_has_its_own_limit_on_values)
{
    AUTO_BUFFER struct buffer text = { 0 };

    add_zeros(&text, "{\"items\":[{\"spec\":", MAX_OBJECT_VALUES - 2, "},");
    add_zeros(&text, "{\"metadata\":{\"name\":\"b\"},\"spec\":", MAX_OBJECT_VALUES - 3,
              "}],\"kind\":\"List\"}");

    AUTO_JSON json_t *list = from_server(text.data);
    json_t *at_limit = json_array_get(json_at(list, "items"), 0);
    json_t *past_it = json_array_get(json_at(list, "items"), 1);
    ck_assert_uint_eq(json_array_size(json_at(at_limit, "spec")), MAX_OBJECT_VALUES - 2);
    ck_assert_str_eq(json_text(past_it, "spec"), TOO_MANY_VALUES);
    ck_assert_str_eq(json_text(past_it, "metadata.name"), "b");
    ck_assert_str_eq(json_text(list, "kind"), "List");
}
END_TEST

/* With any one byte changed or dropped, too. */
TEST(a_list_read_by_items_is_what_jansson_reads)
{
    static const char whole[] = "{\"a\":{\"items\":[1]}, \"b\":\"\\\"items\\\":[\",\"items\" : [ "
                                "{\"c\":[\"]\\\\\",{}]} ,{\"x,\": []}],\"metadata\":{}}";
    static const char marks[] = " \v,:\"\\[]{}0";

    for (size_t i = 0; i < strlen(whole) * sizeof marks; i++) {
        size_t at = i / sizeof marks;
        AUTO_FREE char *text =
            text_format("%.*s%.1s%s", (int)at, whole, &marks[i % sizeof marks], whole + at + 1);
        AUTO_JSON json_t *expected = json_loads(text, 0, NULL);
        AUTO_JSON json_t *list = from_server(text);

        ck_assert_msg(expected ? json_equal(list, expected) : !list, "%s", text);
    }
}
END_TEST
