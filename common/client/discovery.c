#include "wattle/client/discovery.h"

/* The group of a CRD has a dot in it. */
enum discovery_step discovery_begin(enum kind kind)
{
    return strchr(kinds[kind].api_version, '.') ? DISCOVERY_ASK_RESOURCES : DISCOVERY_UNCONFIRMED;
}

char *discovery_path(enum discovery_step step, enum kind kind)
{
    switch (step) {
    case DISCOVERY_ASK_RESOURCES:
        return text_format("/apis/%s", kinds[kind].api_version);
    case DISCOVERY_ASK_READY:
        return text_format("/readyz");
    case DISCOVERY_ASK_GROUPS:
        return text_format("/apis");
    case DISCOVERY_UNCONFIRMED:
    case DISCOVERY_MISSING:
        break;
    }
    return NULL;
}

static bool has_entry(const json_t *entries, const char *key, const char *value)
{
    JSON_EACH (entries, entry)
        if (text_equal(json_text(entry, key), value))
            return true;
    return false;
}

static bool omits_resource(const json_t *document, enum kind kind)
{
    return text_equal(json_text(document, "kind"), "APIResourceList") &&
           !has_entry(json_at(document, "resources"), "name", kinds[kind].plural);
}

static bool omits_group(const json_t *document, enum kind kind)
{
    JSON_EACH (json_at(document, "groups"), group)
        if (has_entry(json_at(group, "versions"), "groupVersion", kinds[kind].api_version))
            return false;
    return text_equal(json_text(document, "kind"), "APIGroupList");
}

enum discovery_step discovery_next(enum discovery_step step, enum kind kind,
                                   const struct exchange *reply)
{
    if (step == DISCOVERY_ASK_RESOURCES && reply->status == HTTP_NOT_FOUND)
        return DISCOVERY_ASK_READY;
    if (reply->failure.code)
        return DISCOVERY_UNCONFIRMED;
    if (step == DISCOVERY_ASK_READY)
        return DISCOVERY_ASK_GROUPS;

    AUTO_JSON json_t *document = json_loads(buffer_text(&reply->body), 0, NULL);
    bool omitted = (step == DISCOVERY_ASK_GROUPS ? omits_group : omits_resource)(document, kind);
    return omitted ? DISCOVERY_MISSING : DISCOVERY_UNCONFIRMED;
}

char *discovery_describe_missing(enum kind kind)
{
    const char *version = kinds[kind].api_version;

    return text_format("the cluster does not have the CRD %s.%.*s", kinds[kind].plural,
                       (int)strcspn(version, "/"), version);
}
