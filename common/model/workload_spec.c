#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/pod_selector.h"
#include "wattle/model/targeting.h"

int decode_reserved_group(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "cores", decode_cpus, offsetof(struct reserved_group, cpus), REQUIRED },
        { "powerProfile", decode_name, offsetof(struct reserved_group, profile), OPTIONAL },
        { 0 },
    };
    struct reserved_group *group = out;
    bool was_strict = decoder->strict;

    *group = (struct reserved_group){ .profile = "" };
    if (!json_is_object(value)) /* a bare CPU id, as in KPM up to 2.3 */
        return decode_cpu(value, &group->cpus, decoder);

    /* The CRD has no schema here, to allow both forms, so the API server lets typos through. */
    decoder->strict = true;
    int result = decode_fields(value, fields, group, decoder);
    decoder->strict = was_strict;
    return result;
}

/* A node refuses an overlap only with a group that has a profile; admission, with any group. */
struct reservations {
    struct cpus all, exclusive;
};

static int check_reserved_group(json_t *value, void *out, struct decoder *decoder)
{
    struct reservations *taken = out;
    struct reserved_group group;

    if (json_is_integer(value) && cpus_empty(&taken->exclusive))
        return decode_cpu(value, &taken->all, decoder);
    if (decode_reserved_group(value, &group, decoder) < 0)
        return -EINVAL;
    bool exclusive = *group.profile || (decoder->findings && json_is_object(value));
    struct cpus overlap = exclusive ? taken->all : taken->exclusive;
    cpus_intersect(&overlap, &group.cpus);
    cpus_merge(&taken->all, &group.cpus);
    if (exclusive)
        cpus_merge(&taken->exclusive, &group.cpus);
    if (!cpus_empty(&overlap))
        return decode_fail(decoder, "CPU %u is in an earlier group too", cpus_next(&overlap, 0));
    return 0;
}

static int decode_reserved(json_t *value, void *out, struct decoder *decoder)
{
    struct reservations taken = { 0 };
    *(json_t **)out = value;
    return decode_list(value, check_reserved_group, &taken, decoder);
}

static int decode_workload_node(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "name", decode_name, offsetof(struct workload_node, name), OPTIONAL },
        { "cpuIds", decode_cpus, offsetof(struct workload_node, cpus), OPTIONAL },
        { "containers", NULL, 0, OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

static int decode_cpu_count(json_t *value, void *out, struct decoder *decoder)
{
    if (decode_u32(value, out, decoder) < 0)
        return -EINVAL;
    if (*(uint32_t *)out > MAX_CPUS)
        return decode_fail(decoder, "%u is more than the limit of %d CPUs", *(uint32_t *)out,
                           MAX_CPUS);
    return 0;
}

static int decode_pool_bounds(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "min", decode_cpu_count, offsetof(struct pool_bounds, min_cpus), OPTIONAL },
        { "max", decode_cpu_count, offsetof(struct pool_bounds, max_cpus), OPTIONAL },
        { 0 },
    };
    const struct pool_bounds *bounds = out;

    if (decode_fields(value, fields, out, decoder) < 0)
        return -EINVAL;
    if (bounds->min_cpus > bounds->max_cpus)
        return decode_fail_at(decoder, "min", "%u is above max, %u", bounds->min_cpus,
                              bounds->max_cpus);
    return 0;
}

static int decode_shed_priority(json_t *value, void *out, struct decoder *decoder)
{
    *(int32_t *)out = (int32_t)CLAMP(json_integer_value(value), INT32_MIN, INT32_MAX);
    return check_priority(value, NULL, decoder);
}

int decode_workload_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "name", NULL, 0, OPTIONAL },
        { "powerProfile", decode_name, offsetof(struct workload_spec, profile), OPTIONAL },
        { "allCores", decode_bool, offsetof(struct workload_spec, all_cores), OPTIONAL },
        { "powerNodeSelector", decode_labels, offsetof(struct workload_spec, node_labels),
          OPTIONAL },
        { "nodeSelector", decode_selector, offsetof(struct workload_spec, node_selector),
          OPTIONAL },
        LAYERING_FIELDS,
        { "reserveSystemCPUs", decode_bool, offsetof(struct workload_spec, reserve_system_cpus),
          OPTIONAL },
        { "reservedCPUs", decode_reserved, offsetof(struct workload_spec, reserved), OPTIONAL },
        { "workloadNodes", decode_workload_node, offsetof(struct workload_spec, node), OPTIONAL },
        { "pods", decode_pod_selector, offsetof(struct workload_spec, pods), OPTIONAL },
        { "cpus", decode_pool_bounds, offsetof(struct workload_spec, pool), OPTIONAL },
        { "shedPriority", decode_shed_priority, offsetof(struct workload_spec, shed_priority),
          OPTIONAL },
        { 0 },
    };
    struct workload_spec *spec = out;

    *spec = (struct workload_spec){ .profile = "", .node.name = "", .pool.max_cpus = MAX_CPUS };
    if (decode_fields(value, fields, spec, decoder) < 0)
        return -EINVAL;
    if (spec->pods && (spec->all_cores || !cpus_empty(&spec->node.cpus)))
        return decode_fail_at(decoder, "pods", "cannot be combined with %s; make two workloads",
                              spec->all_cores ? "allCores" : "workloadNodes.cpuIds");
    return 0;
}
