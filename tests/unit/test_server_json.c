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
    add_zeros(&text, "{\"name\":\"b\",\"spec\":", MAX_OBJECT_VALUES - 2, "}],\"kind\":\"List\"}");

    AUTO_JSON json_t *list = from_server(text.data);
    json_t *at_limit = json_array_get(json_at(list, "items"), 0);
    json_t *past_it = json_array_get(json_at(list, "items"), 1);
    ck_assert_uint_eq(json_array_size(json_at(at_limit, "spec")), MAX_OBJECT_VALUES - 2);
    ck_assert_str_eq(json_text(past_it, "spec"), TOO_MANY_VALUES);
    ck_assert_str_eq(json_text(past_it, "name"), "b");
    ck_assert_str_eq(json_text(list, "kind"), "List");
}
END_TEST

static void collect(json_t *item, void *items)
{
    json_array_append(items, item);
}

/* With any one byte changed or dropped, too. */
TEST(a_list_read_by_items_is_what_jansson_reads)
{
    static const char whole[] = "{\"a\":{\"items\":[1]}, \"b\":\"\\\"items\\\":[\",\"items\" : [ "
                                "{\"c\":[\"]\\\\\",{}]} ,7,\"x,\", []],\"metadata\":{}}";
    static const char marks[] = " \v,:\"\\[]{}0";

    for (size_t i = 0; i < strlen(whole) * sizeof marks; i++) {
        size_t at = i / sizeof marks;
        AUTO_FREE char *text =
            text_format("%.*s%.1s%s", (int)at, whole, &marks[i % sizeof marks], whole + at + 1);
        AUTO_JSON json_t *items = json_array();
        AUTO_JSON json_t *expected = json_loads(text, 0, NULL);
        AUTO_JSON json_t *list = json_stream_from_server(text, strlen(text), collect, items);

        json_array_extend(json_at(list, "items"), items);
        ck_assert_msg(expected ? json_equal(list, expected) : !list, "%s", text);
    }
}
END_TEST
