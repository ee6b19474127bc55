/*
 * libFuzzer's entry points, for the target that FUZZ_TARGET in the environment names.
 *
 * Changing bytes seldom leaves a document that parses, so most changes to one are made to its tree.
 */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "wattle/json/yaml.h"

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t room);

static const char odd_values[] =
    "[null, true, false, 0, 1, -1, 2, 7, 100, 1500, 4095, 4096, 2147483648, 4294967295,"
    " 4294967296, 9223372036854775807, -9223372036854775808, 0.5, 1e300, [], {}, [null], [[]],"
    " [{}], \"\", \"0\", \"-1\", \"100%\", \"9E\", \"1n\", \"0-4095\", \"a\\nb\", \"\\u00e9\"]";

static const struct fuzz_target *target;
static json_t *oddities;
static unsigned random_state;

static size_t below(size_t limit)
{
    return limit ? (size_t)rand_r(&random_state) % limit : 0; /* NOLINT(cert-msc*) */
}

/* Lists [parent, key or index] for each value below `json`. */
static void list_spots(json_t *json, json_t *spots)
{
    const char *key;
    json_t *member;

    JSON_EACH (json, item) {
        json_array_append_new(spots, json_pack("[OI]", json, (json_int_t)item_index));
        list_spots(item, spots);
    }
    json_object_foreach (json, key, member) {
        json_array_append_new(spots, json_pack("[Os]", json, key));
        list_spots(member, spots);
    }
}

struct spot {
    json_t *parent, *value;
    const char *key; /* NULL in an array */
    size_t index;
};

static struct spot any_spot(const json_t *spots)
{
    const json_t *entry = json_array_get(spots, below(json_array_size(spots)));
    struct spot spot = { json_array_get(entry, 0), NULL,
                         json_string_value(json_array_get(entry, 1)),
                         (size_t)json_integer_value(json_array_get(entry, 1)) };

    spot.value =
        spot.key ? json_object_get(spot.parent, spot.key) : json_array_get(spot.parent, spot.index);
    return spot;
}

static void change_tree(json_t *root);

/* NULL if the result is not UTF-8. Text may itself be JSON, as in an annotation or a ConfigMap. */
static json_t *changed_text(const char *text)
{
    AUTO_JSON json_t *inner = json_loads(text, 0, NULL);
    char bytes[2 * NAME_BYTES];
    size_t length = strnlen(text, sizeof bytes);

    if (inner && below(8)) {
        change_tree(inner);
        AUTO_FREE char *changed = json_compact(inner);
        return json_string(changed);
    }
    memcpy(bytes, text, length);
    return json_stringn(bytes, LLVMFuzzerMutate((uint8_t *)bytes, length, sizeof bytes));
}

static json_t *changed_value(const json_t *value)
{
    if (json_is_string(value))
        return changed_text(json_string_value(value));
    if (json_is_integer(value))
        return json_integer(json_integer_value(value) ^ (json_int_t)below(8) << below(24));
    return json_deep_copy(json_array_get(oddities, below(json_array_size(oddities))));
}

/* Steals `value`. */
static void put(struct spot spot, json_t *value)
{
    if (spot.key)
        json_object_set_new(spot.parent, spot.key, value);
    else
        json_array_set_new(spot.parent, spot.index, value);
}

static void change_tree(json_t *root)
{
    AUTO_JSON json_t *spots = json_array();

    list_spots(root, spots);
    struct spot spot = any_spot(spots), other = any_spot(spots);
    AUTO_JSON json_t *new_key = changed_text(other.key ? other.key : "");

    switch (below(8)) {
    case 0:
        if (json_object_del(spot.parent, spot.key ? spot.key : "") < 0)
            json_array_remove(spot.parent, spot.index);
        break;
    case 1:
        put(spot, json_deep_copy(other.value));
        break;
    case 2:
        json_array_append_new(spot.parent, json_deep_copy(spot.value));
        json_object_set_new(spot.parent, other.key, json_deep_copy(other.value));
        break;
    case 3:
        json_object_set_new(spot.parent, json_string_value(new_key), json_deep_copy(spot.value));
        break;
    case 4:
        put(spot, changed_value(NULL));
        break;
    default:
        put(spot, changed_value(spot.value));
    }
}

/* A JSON document on each line, or else YAML. NULL if it is neither, or is only text. */
static json_t *read_documents(struct buffer text, const char **separator)
{
    AUTO_JSON json_t *lines = json_array();
    AUTO_JSON json_t *documents = NULL;
    struct buffer rest = text, line;
    struct error err;

    *separator = "\n";
    while (fuzz_next_line(&rest, &line) &&
           json_array_append_new(lines, json_loadb(line.data, line.length, JSON_ALLOW_NUL, NULL)) ==
               0)
        if (rest.length == 0)
            return json_incref(lines);

    *separator = "\n---\n";
    yaml_parse(buffer_text(&text), text.length, &documents, &err);
    return json_is_object(json_array_get(documents, 0)) ? json_deep_copy(documents) : NULL;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned seed)
{
    AUTO_BUFFER struct buffer old = { 0 };
    AUTO_BUFFER struct buffer text = { 0 };
    const char *separator = "";

    random_state = seed;
    buffer_add(&old, data, bytes);
    AUTO_JSON json_t *documents = below(4) ? read_documents(old, &separator) : NULL;
    if (documents)
        change_tree(documents);
    JSON_EACH (documents, document) {
        AUTO_FREE char *dumped = json_compact(document);
        buffer_printf(&text, "%s%s", dumped, separator);
    }
    if (text.length == 0 || text.length > room)
        return LLVMFuzzerMutate(data, bytes, room);
    memcpy(data, text.data, text.length);
    return text.length;
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    const char *name = getenv("FUZZ_TARGET");

    (void)count, (void)arguments;
    for (target = fuzz_targets; target && !(name && text_equal(target->name, name));)
        target = target->next;
    if (!target) {
        fputs("FUZZ_TARGET must name a target; see scripts/fuzz --help\n", stderr);
        exit(2);
    }
    oddities = check_alloc(json_loads(odd_values, 0, NULL));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    fuzz_run(target, data, bytes);
    return 0;
}
