#include "unit.h"

TEST(equal_values_become_one_and_the_text_stays_the_same)
{
    AUTO_JSON_POOL struct json_pool pool = { 0 };
    AUTO_JSON json_t *json =
        parse("[{a: 1, b: [x]}, {a: 1, b: [x]}, {b: [x], a: 1}, 1.5, 2.5, '1', 1, [], {}, ~]");
    AUTO_FREE char *before = json_compact(json);

    json = json_share(&pool, json);
    AUTO_FREE char *after = json_compact(json);
    ck_assert_str_eq(after, before);
    ck_assert_ptr_eq(json_array_get(json, 0), json_array_get(json, 1));
}
END_TEST

TEST(what_was_borrowed_from_a_shared_value_outlives_later_sharing)
{
    AUTO_JSON_POOL struct json_pool first = { 0 };
    AUTO_JSON_POOL struct json_pool second = { 0 };
    AUTO_JSON json_t *kept = json_share(&first, parse("{metadata: {name: a}}"));
    const json_t *name = json_at(kept, "metadata.name");

    /* As if the first pool had since taken in another "a". */
    json_decref(json_share(&second, json_pack("[s,O]", "a", kept)));
    ck_assert_ptr_eq(json_at(kept, "metadata.name"), name);
}
END_TEST
