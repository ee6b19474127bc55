/* A server's list, read an item at a time, is what jansson makes of it whole. */
#include "fuzz.h"
#include "wattle/json/json.h"

static void collect(json_t *item, void *items)
{
    json_array_append(items, item);
}

FUZZ_TARGET(list)
{
    const size_t flags = JSON_ALLOW_NUL | JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    AUTO_JSON json_t *whole = json_loadb(input->data, input->length, flags, NULL);
    AUTO_JSON json_t *items = json_array();
    AUTO_JSON json_t *rest = json_stream_from_server(input->data, input->length, collect, items);

    json_array_extend(json_object_get(rest, "items"), items);
    REQUIRE(!whole || json_equal(whole, rest));
}
