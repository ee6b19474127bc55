#include "unit.h"
#include "wattle/json/json_cache.h"

static struct json_cache cache;

static json_t *cached(const char *text)
{
    return json_cache_parse(&cache, text, strlen(text));
}

static const char *const texts[] = {
    "{\"a\":[1,{\"b\":\"],\\\"\"},[]],\"\":{},\"a\\u0062\":null}",
    "{ \"a\" : [ 1 , 2 ] }",
    "[[[[[[[[[[true]]]]]]]]]]",
    "{\"a\":1,\"a\":2}",
    "{\"a\":1,}",
    "[1,]",
    "[,1]",
    "[1}",
    "[1],[2]",
    "[[1]",
    "{\"a\":\"}",
    "{\"a\"}",
    "{",
    "",
};

TEST_CASES(it_takes_and_refuses_what_jansson_does, COUNT_OF(texts))
{
    AUTO_JSON json_t *expected = json_loads(texts[_i], 0, NULL);
    AUTO_JSON json_t *found = cached(texts[_i]);

    ck_assert(expected ? json_equal(found, expected) : !found);
    json_cache_free(&cache);
}
END_TEST

TEST(equal_parts_are_one_value)
{
    AUTO_JSON json_t *first = cached("{\"name\":\"a\",\"status\":{\"pools\":[1,2]}}");
    AUTO_JSON json_t *second = cached("{\"name\":\"b\",\"status\":{\"pools\":[1,2]}}");

    ck_assert_ptr_eq(json_at(first, "status"), json_at(second, "status"));
    ck_assert_str_eq(json_text(second, "name"), "b");
    json_cache_free(&cache);
}
END_TEST

TEST(a_sweep_frees_what_is_unused_and_keeps_the_rest)
{
    AUTO_JSON json_t *held = cached("{\"kept\":[\"for ever\"]}");

    for (unsigned version = 0; version < 10000; version++) {
        AUTO_FREE char *text = text_format("{\"metadata\":{\"version\":\"%040u\"}}", version);
        json_decref(cached(text));
        json_cache_sweep(&cache);
        ck_assert_uint_lt(cache.count, 20);
    }
    AUTO_JSON json_t *again = cached("[\"for ever\"]");
    ck_assert_ptr_eq(again, json_at(held, "kept"));
    json_cache_free(&cache);
}
END_TEST
