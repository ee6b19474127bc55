/* JSON that libyaml refuses. */
#include "unit.h"
#include "wattle/json/yaml.h"

static const struct {
    const char *text, *json, *cause;
} streams[] = {
    { "{\"a\": 1}{\"b\": [1500, 2.5]}\r\n{}\r\n", "[{\"a\":1},{\"b\":[1500,2.5]},{}]", NULL },
    { "\xef\xbb\xbf {\"a\": \"\\ud83d\\ude00\"}", "[{\"a\":\"\U0001f600\"}]", NULL },
    { "{\"a\"\n: \"\\\\\", \"b\": \"\\\":\"}", "[{\"a\":\"\\\\\",\"b\":\"\\\":\"}]", NULL },
    { "{}\n{\"a\": 1,\n\"a\": 2}{}", NULL, "line 3: duplicate object key" },
    { "{}\n{}\n\n{\"a\": }", NULL, "line 4: " },
    { "{a: 1}\n---\n{b: [}", NULL, "line 3: " },
};

TEST_CASES(a_stream_of_json_is_read_as_kubectl_reads_it, COUNT_OF(streams))
{
    AUTO_JSON json_t *documents = NULL;
    struct error err = { 0 };

    int result = yaml_parse(streams[_i].text, strlen(streams[_i].text), &documents, &err);
    ck_assert_msg((result == 0) == (streams[_i].json != NULL), "%s", err.text);
    if (result < 0) {
        assert_contains(err.text, streams[_i].cause);
    } else {
        AUTO_FREE char *json = json_compact(documents);
        ck_assert_str_eq(json, streams[_i].json);
    }
}
END_TEST
