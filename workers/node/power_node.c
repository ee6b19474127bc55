/* The PowerNode's spec and status. */
#include "node.h"
#include "wattle/model/qos.h"
#include "wattle/worker/cstate_rows.h"

enum {
    MAX_ERRORS = 16,      /* of one object: a PowerNode must stay small */
    MANY_CONTAINERS = 32, /* from here on, their lists are patched item by item */
};

static json_t *containers_of(const json_t *tuned_pods)
{
    json_t *containers = json_array();

    JSON_EACH (tuned_pods, pod)
        json_array_extend(containers, json_at(pod, "containers"));
    return containers;
}

static json_t *describe_profiles(const struct rows *in)
{
    json_t *lines = json_array();

    ROW_EACH (in, effective_profile, profile)
        json_array_append_new(lines,
                              json_sprintf("%s: %u || %u || %s", profile->name, profile->max_khz,
                                           profile->min_khz, profile->epp));
    return lines;
}

static json_t *describe_workloads(const struct rows *in)
{
    json_t *lines = json_array();

    ROW_EACH (in, effective_profile, profile) {
        struct cpus cpus = { 0 };
        ROW_EACH (in, pool, pool)
            if (pool->claim.kind <= CLAIM_WORKLOAD &&
                text_equal(pool->claim.profile, profile->name))
                cpus_merge(&cpus, &pool->claim.cpus);
        AUTO_FREE char *list = cpus_format(&cpus);
        if (!profile->shared || *list)
            json_array_append_new(lines,
                                  json_sprintf("%s: %s || %s", profile->name, profile->name, list));
    }
    return lines;
}

/* KPM keeps its report in the spec. The operator's fields there are left as they are. */
static json_t *wanted_spec(const struct pass *pass, const struct object *power_node,
                           const json_t *tuned_pods)
{
    json_t *spec = power_node->spec ? json_copy(power_node->spec) : json_object();
    json_t *reserved = json_array(), *shared = NULL;
    struct cpus unaffected = { 0 };

    ROW_EACH (pass->in, pool, pool) {
        if (is_tuned_container(&pool->claim))
            continue;
        const struct effective_profile_row *profile =
            effective_profile_find(pass->in, pool->claim.profile);
        AUTO_FREE char *list = cpus_format(&pool->claim.cpus);
        if (!profile)
            cpus_merge(&unaffected, &pool->claim.cpus);
        else if (pool->claim.kind == CLAIM_RESERVED)
            json_array_append_new(
                reserved, json_sprintf("%u || %u || %s", profile->max_khz, profile->min_khz, list));
        else if (pool->claim.kind == CLAIM_SHARED && !shared)
            shared = json_sprintf("%s || %u || %u || %s", profile->name, profile->max_khz,
                                  profile->min_khz, list);
    }

    json_set_unless_empty(spec, "powerProfiles", describe_profiles(pass->in));
    json_set_unless_empty(spec, "powerWorkloads", describe_workloads(pass->in));
    json_set_unless_empty(spec, "powerContainers", containers_of(tuned_pods));
    json_set_unless_empty(spec, "reservedPools", reserved);
    json_set_unless_empty(spec, "sharedPool", shared);
    json_set_unless_empty(spec, "unaffectedCores", json_cpu_list(&unaffected));
    return spec;
}

static json_t *cpu_state(const struct pass *pass, json_t *tuned_pods)
{
    json_t *state = json_object();

    ROW_EACH (pass->in, pool, pool) {
        if (pool->claim.kind == CLAIM_SHARED)
            json_object_set_new(state, "sharedPool", json_cpu_array(&pool->claim.cpus));
        if (pool->claim.kind == CLAIM_RECLAIM)
            json_object_set_new(state, "reclaimPool", json_cpu_array(&pool->claim.cpus));
    }
    json_set_unless_empty(state, "guaranteedPods", json_incref(tuned_pods));
    return state;
}

static json_t *errors_of(const struct rows *in, const struct origin *origin)
{
    json_t *errors = json_array();

    ROW_EACH (in, problem, problem)
        if (origin_same(&problem->origin, origin) && json_array_size(errors) < MAX_ERRORS)
            status_add_problem(errors, problem);
    return errors;
}

static json_t *object_reports(const struct rows *in)
{
    json_t *reports = json_array();

    ROW_EACH (in, applied, applied) {
        const struct origin *origin = &applied->origin;
        if (!*origin->uid)
            continue; /* a base profile that the operator has yet to create */
        json_t *report = json_pack("{ss,ss,sI}", "kind", kinds[origin->kind].name, "name",
                                   origin->name, "generation", (json_int_t)origin->generation);
        json_set_unless_empty(report, "errors", errors_of(in, origin));

        /* In a fixed order, however many replicas the rows came from. */
        size_t at = json_array_size(reports);
        while (at > 0 &&
               text_equal(json_text(json_array_get(reports, at - 1), "kind"),
                          json_text(report, "kind")) &&
               strcmp(json_text(json_array_get(reports, at - 1), "name"), origin->name) > 0)
            at--;
        json_array_insert_new(reports, at, report);
    }
    return reports;
}

static json_t *describe_settings(const struct rows *in)
{
    json_t *settings = json_array();

    ROW_EACH (in, source, row)
        json_array_append_new(settings, json_pack("{ss,ss,ss}", "name", row->setting, "value",
                                                  row->value, "source", row->source));
    return settings;
}

/* NULL for a frequency that the node cannot set. */
static json_t *describe_range(uint32_t min_khz, uint32_t max_khz)
{
    return max_khz
               ? json_pack("{sI,sI}", "minKHz", (json_int_t)min_khz, "maxKHz", (json_int_t)max_khz)
               : NULL;
}

static bool is_metered(const struct rows *in)
{
    ROW_EACH (in, package, package)
        if (package->zone != RAPL_NONE)
            return true;
    ROW_EACH (in, power_sensor, sensor)
        if (sensor->package != WHOLE_NODE)
            return true;
    return false;
}

/* The hardware's limits, against which the admission checks validate objects. */
static json_t *describe_hardware(const struct rows *in)
{
    const struct machine_row *machine = ROW_FIRST(in, machine);
    uint32_t uncore_min_khz = UINT32_MAX, uncore_max_khz = 0;
    json_t *idle_states = json_array();

    ROW_EACH (in, uncore_domain, domain) {
        uncore_min_khz = MIN(uncore_min_khz, domain->min_khz);
        uncore_max_khz = MAX(uncore_max_khz, domain->max_khz);
    }
    idle_list_states(in, idle_states);
    return json_pack("{so*,so*,so,so*}", "core", describe_range(machine->min_khz, machine->max_khz),
                     "uncore", describe_range(uncore_min_khz, uncore_max_khz), "idleStates",
                     idle_states, "metered", is_metered(in) ? json_true() : NULL);
}

static json_t *wanted_status(const struct pass *pass, const struct object *power_node,
                             const struct outcome_row *outcome, json_t *tuned_pods)
{
    json_t *status = json_object(), *errors = errors_of(pass->in, &this_node);

    json_set_unless_empty(status, "powerNodeCPUState",
                          outcome->phase == PHASE_HOLDING
                              ? json_incref(json_at(power_node->status, "powerNodeCPUState"))
                              : cpu_state(pass, tuned_pods));
    if (outcome->phase == PHASE_HOLDING) {
        json_object_set(status, "pools", json_at(power_node->status, "pools"));
        json_object_set(status, "summary", json_at(power_node->status, "summary"));
    } else {
        json_set_unless_empty(status, "pools", node_describe_pools(pass->in));
        json_object_set_new(status, "summary",
                            node_summarize(pass->in, json_array_size(tuned_pods)));
    }
    json_set_unless_empty(status, "capacity", node_profile_capacity(pass->in));
    json_set_unless_empty(status, "driver", json_string(ROW_FIRST(pass->in, machine)->driver));
    json_object_set_new(status, "hardware", describe_hardware(pass->in));
    json_set_unless_empty(status, "settings", describe_settings(pass->in));
    json_set_unless_empty(status, "objects", object_reports(pass->in));
    ROW_EACH (pass->in, experiment, experiment)
        json_set_unless_empty(status, "experiment", json_loads(experiment->report, 0, NULL));
    json_set_unless_empty(status, "errors", errors);
    node_set_ready(pass, power_node, outcome, status);
    return status;
}

/* Steals `wanted`, and returns whether it differs. A checkpoint's PowerNode has no version. */
static bool request_part(struct pass *pass, const struct object *power_node, bool of_status,
                         json_t *wanted)
{
    AUTO_JSON json_t *to = wanted;
    json_t *from = of_status ? power_node->status : power_node->spec;

    if (json_array_size(json_at(power_node->spec, "powerContainers")) >= MANY_CONTAINERS &&
        json_at(power_node->json, "metadata.resourceVersion")) {
        AUTO_JSON json_t *changes = json_array();
        json_patch_add(changes, of_status ? "/status" : "/spec", from, to);
        if (json_array_size(changes) > 0)
            request_changes_if_unchanged(pass->out, power_node, of_status, json_incref(changes));
        return json_array_size(changes) > 0;
    }

    json_t *patch = json_merge_patch(from, to);
    if (patch && of_status)
        request_patch_status(pass->out, power_node, patch);
    else if (patch)
        request_patch(pass->out, power_node, json_pack("{so}", "spec", patch));
    return patch != NULL;
}

void node_report(struct pass *pass, const struct object *power_node,
                 const struct outcome_row *outcome, json_t *reported)
{
    AUTO_JSON json_t *tuned_pods = node_tuned_pods(pass, reported);

    /* The spec goes first, because changing it moves the generation that the status names. */
    if (outcome->phase == PHASE_HOLDING ||
        !request_part(pass, power_node, false, wanted_spec(pass, power_node, tuned_pods)))
        request_part(pass, power_node, true, wanted_status(pass, power_node, outcome, tuned_pods));
}
