/* A strategy of a PowerConfig. */
#include "wattle/kube/quantity.h"
#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/settings.h"

#define SETTING(member) offsetof(struct settings_row, member)

static const char *const cpu_policies[CPU_POLICIES] = { "none", "exclusive", "numa", "immovable" };

enum cpu_policy cpu_policy_named(const char *name)
{
    enum cpu_policy policy = 0;
    while (policy < CPU_POLICIES && !text_equal(cpu_policies[policy], name))
        policy++;
    return policy;
}

const char *cpu_policy_name(enum cpu_policy policy)
{
    return cpu_policies[policy];
}

static int decode_cpu_policy(json_t *value, void *out, struct decoder *decoder)
{
    const char *name;

    if (decode_text(value, (void *)&name, decoder) < 0)
        return -EINVAL;
    if (cpu_policy_named(name) == CPU_POLICIES)
        return decode_fail(decoder, "\"%.60s\" is not none, exclusive, numa or immovable", name);
    *(enum cpu_policy *)out = cpu_policy_named(name);
    return 0;
}

/* YAML reads an unquoted `off` as false. */
static int decode_nri_mode(json_t *value, void *out, struct decoder *decoder)
{
    static const char *const names[NRI_MODES] = { "off", "observe", "place" };
    const char *name = json_is_false(value) ? "off" : json_string_value(value);
    AUTO_FREE char *found = json_compact(value);

    for (enum nri_mode mode = 0; name && mode < NRI_MODES; mode++) {
        if (text_equal(name, names[mode])) {
            *(enum nri_mode *)out = mode;
            return 0;
        }
    }
    return decode_fail(decoder, "%.60s is not off, observe or place", found);
}

static int decode_api_group(json_t *value, void *out, struct decoder *decoder)
{
    const char *name;

    if (decode_text(value, (void *)&name, decoder) < 0)
        return -EINVAL;
    if (!text_equal(name, "k8s") && !text_equal(name, "crane"))
        return decode_fail(decoder, "\"%.60s\" is not k8s or crane", name);
    *(uint32_t *)out |= text_equal(name, "k8s") ? FEATURE_K8S_TOPOLOGY : FEATURE_CRANE_TOPOLOGY;
    return 0;
}

static int decode_api_groups(json_t *value, void *out, struct decoder *decoder)
{
    *(uint32_t *)out = 0;
    return decode_list(value, decode_api_group, out, decoder);
}

static int decode_topology(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "publish", decode_api_groups, SETTING(publish), OPTIONAL },
        { "pinning", decode_bool, SETTING(pinning), OPTIONAL },
        { "defaultCPUPolicy", decode_cpu_policy, SETTING(default_cpu_policy), OPTIONAL },
        { "nri", decode_nri_mode, SETTING(nri), OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

static int decode_quantity(json_t *value, struct quantity *out, struct decoder *decoder)
{
    AUTO_FREE char *found = json_compact(value);

    if (quantity_from_json(value, out) < 0 || out->nano < 0 ||
        quantity_units(*out) > MAX_RESERVE_UNITS)
        return decode_fail(decoder, "%.60s is not a quantity from 0 to 1Pi, such as 500m or 8Gi",
                           found);
    return 0;
}

int decode_millis(json_t *value, void *out, struct decoder *decoder)
{
    struct quantity quantity;
    int result = decode_quantity(value, &quantity, decoder);
    *(int64_t *)out = quantity_millis(value);
    return result;
}

int decode_units(json_t *value, void *out, struct decoder *decoder)
{
    struct quantity quantity;
    int result = decode_quantity(value, &quantity, decoder);
    *(int64_t *)out = quantity_units(quantity);
    return result;
}

/* As in Katalyst, a key that is left out is 0. It does not come from a lower layer. */
int decode_reserve(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "cpu", decode_millis, offsetof(struct reserve, millicpus), OPTIONAL },
        { "memory", decode_units, offsetof(struct reserve, memory_bytes), OPTIONAL },
        { 0 },
    };

    *(struct reserve *)out = (struct reserve){ 0 };
    return decode_fields(value, fields, out, decoder);
}

static int decode_profile_name(json_t *value, void *out, struct decoder *decoder)
{
    const char *name = "";
    int result = decode_name(value, (void *)&name, decoder);

    memset(out, 0, NAME_BYTES); /* rows are compared as bytes */
    text_copy(out, NAME_BYTES, name);
    return result;
}

static int decode_reclaim(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "enableReclaim", decode_bool, SETTING(reclaim), OPTIONAL },
        { "powerProfile", decode_profile_name, SETTING(reclaim_profile), OPTIONAL },
        { "reservedResourceForReport", decode_reserve, SETTING(reserved_for_report), OPTIONAL },
        { "minReclaimedResourceForReport", decode_reserve, SETTING(min_for_report), OPTIONAL },
        { "reservedResourceForAllocate", decode_reserve, SETTING(reserved_for_allocate), OPTIONAL },
        { "minReclaimedResourceForAllocate", decode_reserve, SETTING(min_for_allocate), OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

static const struct field strategy_fields[] = {
    { "name", decode_name, offsetof(struct strategy, name), OPTIONAL },
    { "nodeSelector", decode_selector, offsetof(struct strategy, node_selector), REQUIRED },
    /* The cluster's strategy has only the fields from here on. */
    { "turbo", decode_maybe_bool, offsetof(struct strategy, turbo), OPTIONAL },
    { "packagePowerLimitWatts", decode_watts, offsetof(struct strategy, limit_watts[LONG_TERM]),
      OPTIONAL },
    { "packageBurstLimitWatts", decode_watts, offsetof(struct strategy, limit_watts[SHORT_TERM]),
      OPTIONAL },
    { "topology", decode_topology, offsetof(struct strategy, settings), OPTIONAL },
    { "reclaim", decode_reclaim, offsetof(struct strategy, settings), OPTIONAL },
    { 0 },
};

int decode_cluster_strategy(json_t *value, void *out, struct decoder *decoder)
{
    return decode_fields(value, strategy_fields + 2, out, decoder);
}

int decode_node_strategy(json_t *value, void *out, struct decoder *decoder)
{
    return decode_fields(value, strategy_fields, out, decoder);
}
