/* Where in its file each part of a document was. A member's place is LINES or [LINES, inside]. */
#include "wattle/base/text.h"
#include "yaml_private.h"

void place_add(struct place *parent, const char *key, size_t index, struct place member)
{
    json_int_t lines = (json_int_t)member.line - parent->line;

    if (lines == 0 && !member.inside) /* a member without a place gets its parent's line */
        return;
    json_t *entry = member.inside ? json_pack("[Io]", lines, member.inside) : json_integer(lines);
    if (!parent->inside)
        parent->inside = key ? json_object() : json_array();
    if (key) {
        json_object_set_new(parent->inside, key, entry);
        return;
    }
    while (json_array_size(parent->inside) < index)
        json_array_append(parent->inside, json_null());
    json_array_append_new(parent->inside, entry);
}

static struct place place_of(struct place parent, const json_t *entry)
{
    json_int_t lines = json_integer_value(json_is_array(entry) ? json_array_get(entry, 0) : entry);
    return (struct place){ (uint32_t)(parent.line + lines), json_array_get(entry, 1) };
}

struct place place_at(struct place place, const char *path)
{
    const char *rest = path + (*path == '.' || *path == '[');
    uint64_t index;

    if (*path == '[' && text_scan_number(&rest, UINT32_MAX, &index) && *rest == ']')
        return place_at(place_of(place, json_array_get(place.inside, index)), rest + 1);

    /* A key may hold dots itself, so the longest that exists is taken. */
    for (size_t length = strlen(rest); length > 0 && json_is_object(place.inside); length--) {
        if (!strchr(".[", rest[length]))
            continue;
        AUTO_FREE char *key = text_format("%.*s", (int)length, rest);
        if (json_object_get(place.inside, key))
            return place_at(place_of(place, json_object_get(place.inside, key)), rest + length);
    }
    return place;
}

uint32_t place_line(struct place place, uint32_t text_line)
{
    if (json_is_integer(place.inside) && text_line)
        return place_of(place, place.inside).line + text_line - 1;
    return place.line;
}
