#include "unit.h"
#include "wattle/json/json_list.h"

static const char *const paths[] = { "spec.containers.name", "spec.size", NULL };

static void collect(json_t *item, void *items)
{
    json_array_append(items, item);
}

/* The objects, followed by the text around them. NULL if the text is refused. */
static char *read_in_steps(const char *text, size_t whole_bytes, size_t step_bytes)
{
    AUTO_JSON json_t *found = json_array();
    struct json_reader *reader =
        json_reader_new((struct json_read_limit){ whole_bytes, .paths = paths }, collect, found);
    size_t bytes = strlen(text);
    struct error err;
    int result = 0;

    for (size_t at = 0; result == 0 && at < bytes; at += step_bytes)
        result = json_reader_add(reader, text + at, MIN(step_bytes, bytes - at), &err);
    result = result < 0 ? result : json_array_append_new(found, json_reader_finish(reader));
    json_reader_free(reader);
    return result < 0 ? NULL : json_compact(found);
}

TEST(an_object_is_cut_down_wherever_its_text_is_split)
{
    static const char list[] =
        "{\"a\":{\"items\":[{}]}, \"items\" : [ {\"small\":1}, {\"spec\" : {\"sizes\":1,"
        "\"note\":\"\\\\\\\"}],\",\"containers\":[{\"env\":[{\"name\":\"]\"}],\"name\":\"a \\\\\"},"
        "{}],\"size\":{\"x\":[1, 2]}},\"metadata\":{\"name\":\"b\",\"x\":0}}], \"z\":{}}";

    for (size_t step_bytes = 1; step_bytes <= sizeof list; step_bytes++) {
        AUTO_FREE char *found = read_in_steps(list, 20, step_bytes);
        ck_assert_pstr_eq(found, "[{},{\"spec\":{\"containers\":[{\"name\":\"a \\\\\"},"
                                 "{}],\"size\":{\"x\":[1,2]}},\"metadata\":{\"name\":\"b\"}},"
                                 "{\"a\":{\"items\":[{}]},\"items\":[null,null],\"z\":{}}]");
    }
}
END_TEST

TEST(an_object_whose_wanted_fields_are_too_large_keeps_its_identity)
{
    AUTO_FREE char *event =
        text_format("{\"object\":{\"spec\":{\"size\":\"%*s\"},\"status\":{\"phase\":\"Failed\"},"
                    "\"metadata\":{\"uid\":\"1\"}},\"type\":\"DELETED\"}",
                    MAX_DOCUMENT_BYTES, "");
    AUTO_FREE char *found = read_in_steps(event, MAX_DOCUMENT_BYTES, 16384);

    ck_assert_pstr_eq(found, "[{\"status\":{\"phase\":\"Failed\"},\"metadata\":{\"uid\":\"1\"},"
                             "\"spec\":\"" TOO_LARGE "\"},{\"object\":null,\"type\":\"DELETED\"}]");
}
END_TEST

TEST(a_reply_that_is_broken_or_cut_short_is_refused)
{
    ck_assert_ptr_null(read_in_steps("{\"items\":[{\"spec\":{\"size\":[1 2]}}]}", 100, 3));
    ck_assert_ptr_null(read_in_steps("{\"items\":[{} {}]}", 100, 3));
    ck_assert_ptr_null(read_in_steps("{\"items\":[{},{\"a\":", 100, 3));
}
END_TEST

TEST(unparsed_fields_keep_the_server_s_text)
{
    static const char event[] = "{\"object\":{\"spec\":{\"size\":1e0,\"x\":\"\\u003c\"},\"y\":1}}";
    AUTO_JSON json_t *found = json_array();
    struct json_reader *reader = json_reader_new(
        (struct json_read_limit){ 100, paths, (const char *const[]){ "spec", NULL } }, collect,
        found);

    ck_assert_int_eq(json_reader_add(reader, event, strlen(event), &(struct error){ 0 }), 0);
    json_reader_free(reader);
    ck_assert_str_eq(json_text(json_array_get(found, 0), JSON_UNPARSED),
                     "{\"spec\":{\"size\":1e0,\"x\":\"\\u003c\"}}");
    ck_assert_ptr_null(json_at(json_array_get(found, 0), "spec.x"));
}
END_TEST
