#include "unit.h"

static const struct {
    const char *from, *to, *patch;
} cases[] = {
    { "{a: [1, 2]}", "{a: [1, 2]}", "[]" },
    { "{a: 1}", "{b/~: 2}", "[{op: remove, path: /x/a}, {op: add, path: /x/b~1~0, value: 2}]" },
    { "[1, 2, 3]", "[1, 9, 2, 3]", "[{op: add, path: /x/1, value: 9}]" },
    { "[1, 1]", "[1, 1, 1]", "[{op: add, path: /x/2, value: 1}]" },
    { "[1, 2, 3, 4]", "[1, 4]", "[{op: remove, path: /x/1}, {op: remove, path: /x/1}]" },
    { "[1, 2, 3, 4]", "[1, 9, 4]",
      "[{op: replace, path: /x/1, value: 9}, {op: remove, path: /x/2}]" },
    { "[1, 2, 3]", "[2, 3, 4]", "[{op: remove, path: /x/0}, {op: add, path: /x/2, value: 4}]" },
    { "{a: [1]}", "{a: {b: 1}}", "[{op: add, path: /x/a, value: {b: 1}}]" },
};

TEST_CASES(a_patch_names_only_what_differs, COUNT_OF(cases))
{
    AUTO_JSON json_t *from = parse(cases[_i].from);
    AUTO_JSON json_t *to = parse(cases[_i].to);
    AUTO_JSON json_t *expected = parse(cases[_i].patch);
    AUTO_JSON json_t *patch = json_array();

    json_patch_add(patch, "/x", from, to);
    AUTO_FREE char *text = json_compact(patch);
    ck_assert_msg(json_equal(patch, expected), "%s", text);
}
END_TEST

TEST(a_list_with_many_changes_is_sent_whole)
{
    AUTO_JSON json_t *from = json_array();
    AUTO_JSON json_t *to = json_array();
    AUTO_JSON json_t *patch = json_array();

    for (int i = 0; i < 100; i++)
        json_array_append_new(to, json_integer(i));
    json_patch_add(patch, "/x", from, to);
    ck_assert_uint_eq(json_array_size(patch), 1);
    ck_assert_ptr_eq(json_at(json_array_get(patch, 0), "value"), to);
}
END_TEST
