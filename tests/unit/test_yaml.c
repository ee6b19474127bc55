#include "unit.h"
#include "wattle/json/yaml.h"

static const struct {
    const char *yaml, *json;
} readable[] = {
    { "[yes, No, on, OFF, y, 'yes', !!str on]", "[[true,false,true,false,true,\"yes\",\"on\"]]" },
    { "[9:00, 1_500, 0x10, 010, 0o17, 0b11, -3, 1500.0, 1e3, 2.5]",
      "[[\"9:00\",1500,16,8,15,3,-3,1500,1000,2.5]]" },
    { "[40%, 2.4GHz, 1.2.3, ., -, .inf, ~]",
      "[[\"40%\",\"2.4GHz\",\"1.2.3\",\".\",\"-\",\".inf\",null]]" },
    { "5: a", "[{\"5\":\"a\"}]" },
    { "\xef\xbb\xbf"
      "a: 1\r\n---\r\n# none\r\n---\r\nb: 2\r\n---\r\n",
      "[{\"a\":1},{\"b\":2}]" },
    { "{\n\t\"a\": [1,\n\t\t2]\n}\n", "[{\"a\":[1,2]}]" },
    { "a: &x {p: 1, q: 1}\nb: {q: 2, <<: *x}",
      "[{\"a\":{\"p\":1,\"q\":1},\"b\":{\"q\":2,\"p\":1}}]" },
    { "", "[]" },
};

TEST_CASES(yaml_means_what_it_means_to_kubectl, COUNT_OF(readable))
{
    AUTO_JSON json_t *documents = NULL;
    struct error err;

    ck_assert_msg(yaml_parse(readable[_i].yaml, strlen(readable[_i].yaml), &documents, &err) == 0,
                  "%s", err.text);
    AUTO_FREE char *json = json_compact(documents);
    ck_assert_str_eq(json, readable[_i].json);
}
END_TEST

static void assert_refused(const char *yaml, const char *cause)
{
    json_t *documents;
    struct error err;

    ck_assert_int_lt(yaml_parse(yaml, strlen(yaml), &documents, &err), 0);
    assert_contains(err.text, cause);
}

static const struct {
    const char *yaml, *cause;
} unreadable[] = {
    { "a: 1\nb: [0, 1\nc: 2", "from line 2" },
    { "kind: A\nkind: B", "line 2: a key appears twice" },
    { "a: *nowhere", "no anchor is named nowhere" },
    { "a: &loop [*loop]", "no anchor is named loop" },
    { "a: \"\\0\"", "NUL" },
    { "a: Gr\xf6\xdf"
      "e",
      "UTF-8" },
    { "a:\n\tb: 1", "line 2: a tab cannot indent" },
    { "```yaml\na: 1\n```", "line 1: YAML cannot start with `" },
    { "a: 1\nb:\u00a0c\nd: 2", "no-break space" },
    { "a: @b", "put the text in quotes" },
    { "? [1]\n: 2", "a key must be" },
};

TEST_CASES(bad_yaml_is_refused_with_its_cause, COUNT_OF(unreadable))
{
    assert_refused(unreadable[_i].yaml, unreadable[_i].cause);
}
END_TEST

TEST(a_long_tag_directive_is_refused_in_utf_16_too)
{
    AUTO_FREE char *ascii = text_format("%%TAG ! %0400d\n---\na: 1", 0);
    AUTO_BUFFER struct buffer text = { 0 };
    json_t *documents;
    struct error err;

    buffer_add(&text, "\xff\xfe", 2);
    for (const char *at = ascii; *at; at++)
        buffer_add(&text, (char[]){ *at, 0 }, 2);
    ck_assert_int_lt(yaml_parse(text.data, text.length, &documents, &err), 0);
    assert_contains(err.text, "line 1: the %TAG");
}
END_TEST

TEST(aliases_count_against_the_limits)
{
    AUTO_BUFFER struct buffer wide = { 0 };
    AUTO_BUFFER struct buffer deep = { 0 };

    buffer_printf(&wide, "a0: &a0 text\n");
    buffer_printf(&deep, "a0: &a0 text\n");
    for (int i = 1; i < 80; i++) {
        buffer_printf(&wide, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
        buffer_printf(&deep, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    }
    assert_refused(wide.data, "limit of 8 MiB");
    assert_refused(deep.data, "limit of 64");
}
END_TEST

TEST(nesting_stops_at_its_limit)
{
    char text[2 * (MAX_NESTING + 1) + 1] = "";

    memset(text, '[', MAX_NESTING + 1);
    memset(text + MAX_NESTING + 1, ']', MAX_NESTING + 1);
    assert_refused(text, "limit of 64");

    text[sizeof text - 2] = '\0';
    AUTO_JSON json_t *within = parse(text + 1);
    ck_assert(json_deeper_than(within, MAX_NESTING - 1) && !json_deeper_than(within, MAX_NESTING));
}
END_TEST
