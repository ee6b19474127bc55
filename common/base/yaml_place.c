/* Where in its file each part of a document was. */
#include "wattle/text.h"
#include "yaml_private.h"

json_t *place_new(size_t line, json_t *inside)
{
    return inside ? json_pack("[Io]", (json_int_t)line, inside) : json_integer((json_int_t)line);
}

json_t *place_moved(json_t *place, size_t line)
{
    json_integer_set(json_is_array(place) ? json_array_get(place, 0) : place, (json_int_t)line);
    return place;
}

const json_t *place_at(const json_t *place, const char *path)
{
    const json_t *inside = json_array_get(place, 1);
    const char *rest = path + (*path == '.' || *path == '[');
    uint64_t index;

    if (*path == '[' && text_scan_number(&rest, UINT32_MAX, &index) && *rest == ']' &&
        json_array_get(inside, index))
        return place_at(json_array_get(inside, index), rest + 1);

    /* A key may hold dots itself, so the longest that exists is taken. */
    for (size_t length = strlen(rest); length > 0 && json_is_object(inside); length--) {
        if (!strchr(".[", rest[length]))
            continue;
        AUTO_FREE char *key = text_format("%.*s", (int)length, rest);
        if (json_object_get(inside, key))
            return place_at(json_object_get(inside, key), rest + length);
    }
    return place;
}

uint32_t place_line(const json_t *place, uint32_t text_line)
{
    json_int_t first_of_text = json_integer_value(json_array_get(place, 1));

    if (first_of_text && text_line)
        return (uint32_t)first_of_text + text_line - 1;
    return (uint32_t)json_integer_value(json_is_array(place) ? json_array_get(place, 0) : place);
}
