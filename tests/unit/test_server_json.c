/* What an API server will store and send, and jansson alone would refuse. */
#include "unit.h"

static json_t *from_server(const char *text)
{
    return json_from_server(text, strlen(text));
}

TEST(a_nul_in_a_key_is_replaced_and_nothing_else_is)
{
    AUTO_JSON json_t *json =
        from_server("{\"a\\u0000\" : 1, \"b\\\\u0000\": \"\\u0000\", \"c\\\"\": [\"\\\":\", 7]}");
    AUTO_FREE char *text = json_compact(json);

    ck_assert_str_eq(text, "{\"a\ufffd\":1,\"b\\\\u0000\":\"\\u0000\",\"c\\\"\":[\"\\\":\",7]}");
}
END_TEST

TEST(an_item_of_any_depth_stays_too_deep_and_leaves_the_others_whole)
{
    AUTO_BUFFER struct buffer text = { 0 };

    buffer_printf(&text, "[");
    for (unsigned level = 0; level < 5000; level++)
        buffer_printf(&text, "{\"]\":[");
    for (unsigned level = 0; level < 5000; level++)
        buffer_printf(&text, "]}");
    buffer_printf(&text, ",{\"max\":1500}]");

    AUTO_JSON json_t *items = from_server(text.data);
    ck_assert(json_deeper_than(json_array_get(items, 0), MAX_NESTING));
    ck_assert_int_eq(json_integer_value(json_at(json_array_get(items, 1), "max")), 1500);
}
END_TEST

TEST(what_is_broken_besides_is_still_refused)
{
    ck_assert_ptr_null(from_server("{\"\\u0000\":\""));
    ck_assert_ptr_null(from_server("{\"\\u0000\":\"\\"));
    ck_assert_ptr_null(from_server("{\"\\u0000\":1}]]"));
}
END_TEST
