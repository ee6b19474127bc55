/* A server's list, read an item at a time, is what jansson makes of it whole. */
#include "fuzz.h"
#include "wattle/json/json_list.h"

FUZZ_TARGET(list)
{
    const size_t flags = JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES;
    AUTO_JSON json_t *whole = json_loadb(input->data, input->length, flags, NULL);
    AUTO_JSON json_t *by_items = json_from_server(input->data, input->length);

    /* The reader takes "object" for an event's, and drops the items that are not objects. */
    JSON_EACH (json_at(whole, "items"), item)
        if (!json_is_object(item))
            return;
    REQUIRE(!whole || json_at(whole, "object") || json_equal(whole, by_items));
}
