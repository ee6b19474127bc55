/*
 * The last good power limit. It is kept apart from its object's last good spec, because a limit
 * that does not suit one node must not hold back the rest of the object there.
 */
#include "wattle/machine/machine.h"
#include "wattle/worker/reconcile.h"

static char *state_key(const char *key, const struct power_limit_row *limit)
{
    return text_format("%s/%s", limit->term == LONG_TERM ? "PowerLimit" : "BurstLimit", key);
}

void pass_store_power_limit(struct pass *pass, const char *key, const struct power_limit_row *limit)
{
    AUTO_FREE char *name = state_key(key, limit);

    json_object_set_new(
        pass->next_last_good, name,
        json_pack("{sI,ss}", "watts", (json_int_t)limit->watts, "source", limit->source));
}

bool pass_load_power_limit(struct pass *pass, const char *key, struct power_limit_row *limit)
{
    AUTO_FREE char *name = state_key(key, limit);
    json_t *stored = json_object_get(pass->last_good, name);
    json_int_t watts = json_integer_value(json_at(stored, "watts"));

    if (watts <= 0 || watts > UINT32_MAX)
        return false;
    json_object_set(pass->next_last_good, name, stored);
    limit->watts = (uint32_t)watts;
    memset(limit->source, 0, sizeof limit->source); /* rows are compared as bytes */
    TEXT_COPY(limit->source, json_text(stored, "source"));
    return true;
}

bool pass_accept_power_limit(struct pass *pass, const char *key, const char *path,
                             struct power_limit_row *limit)
{
    struct error err;
    int result = power_limit_check(pass->in, limit->term, limit->watts, &err);

    if (result == 0) {
        pass_store_power_limit(pass, key, limit);
        return true;
    }

    /* Loaded even without RAPL, so that the limit is still stored when a late driver comes. */
    bool loaded = pass_load_power_limit(pass, key, limit) && result == -ERANGE;
    AUTO_FREE char *instead =
        text_format("; the last good limit, %u W, stays in force", limit->watts);
    problem_add(pass->out, &limit->origin, SEVERITY_ERROR, "%s.%s: %s%s", path,
                power_limit_fields[limit->term], err.text, loaded ? instead : "");
    return loaded;
}
