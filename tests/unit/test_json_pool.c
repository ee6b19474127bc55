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
