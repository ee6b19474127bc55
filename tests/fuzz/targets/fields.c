/*
 * A list whose objects are all too large to be read whole gives the fields that were asked for. And
 * a text that is parsed in parts, for a cache, gives what jansson makes of the whole.
 */
#include "fuzz.h"
#include "wattle/json/json_cache.h"
#include "wattle/json/json_list.h"

static void collect(json_t *item, void *items)
{
    json_array_append(items, item);
}

static json_t *read_items(const char *text, size_t bytes, const char *const *paths)
{
    json_t *items = json_array();
    struct json_reader *reader =
        json_reader_new((struct json_read_limit){ .paths = paths }, collect, items);
    struct error err;

    for (size_t at = 0; at < bytes && json_reader_add(reader, text + at, 1, &err) == 0; at++)
        continue;
    json_decref(json_reader_finish(reader));
    json_reader_free(reader);
    return items;
}

static void require_same_by_cache(const struct buffer *input)
{
    struct json_cache cache = { 0 };
    AUTO_JSON json_t *whole =
        json_loadb(buffer_text(input), input->length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    AUTO_JSON json_t *in_parts = json_cache_parse(&cache, buffer_text(input), input->length);

    json_cache_sweep(&cache);
    json_cache_free(&cache);
    REQUIRE(whole ? json_equal(whole, in_parts)
                  : !in_parts || json_deeper_than(in_parts, MAX_NESTING));
}

FUZZ_TARGET(fields)
{
    static const char *const paths[] = { "metadata.labels", "spec.containers.name", NULL };
    AUTO_JSON json_t *object = json_loadb(input->data, input->length, 0, NULL);

    require_same_by_cache(input);
    json_decref(read_items(input->data, input->length, paths));
    if (!json_is_object(object) || json_deeper_than(object, MAX_NESTING))
        return;

    AUTO_JSON json_t *list = json_pack("{s[O]}", "items", object);
    AUTO_FREE char *text = json_compact(list);
    AUTO_JSON json_t *items = read_items(text, strlen(text), paths);
    AUTO_JSON json_t *expected = json_project(object, paths);
    AUTO_JSON json_t *found = json_project(json_array_get(items, 0), paths);
    REQUIRE(json_array_size(items) == 1);
    json_t *spec = json_at(expected, "spec");
    REQUIRE(spec ? json_equal(json_at(found, "spec"), spec) : !json_at(found, "spec"));
}
