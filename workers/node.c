/* From the results to what the cluster sees: the PowerNode, the Node's capacity, pods' Events. */
#include "wattle/idle.h"
#include "wattle/pod.h"
#include "wattle/qos.h"
#include "wattle/quantity.h"
#include "wattle/reconcile.h"
#include "wattle/request.h"

enum { MAX_ERRORS = 16 }; /* of one object: a PowerNode must stay small */

static const struct offer_row *find_offer(const struct rows *in, const char *name)
{
    ROW_EACH (in, offer, offer)
        if (text_equal(offer->name, name))
            return offer;
    return NULL;
}

static json_t *offered_capacity(const struct rows *in)
{
    json_t *capacity = json_object();

    ROW_EACH (in, offer, offer)
        if (!offer->shared)
            json_object_set_new(capacity, offer->name, json_integer(offer->capacity_cpus));
    return capacity;
}

static int64_t units_at(const json_t *resources, const char *name)
{
    int64_t millis = quantity_milli(json_label(resources, name));
    return millis < 0 ? -1 : millis / 1000;
}

/* Until the first report after a start, what the Node has stays, as far as it still exists. */
static void add_reclaimed(const struct rows *in, const json_t *capacity, json_t *wanted)
{
    const struct reclaim_row *reclaim = ROW_FIRST(in, reclaim);
    bool reported = reclaim && reclaim->reported;
    int64_t millicpus = INT64_C(1000) * cpus_count(&ROW_FIRST(in, machine)->online);
    int64_t bytes = units_at(capacity, "memory");

    millicpus = LESSER(millicpus, reported ? reclaim->advertised.millicpus
                                           : units_at(capacity, RECLAIMED_MILLICPU));
    bytes =
        LESSER(bytes < 0 ? MAX_RESERVE_UNITS : bytes,
               reported ? reclaim->advertised.memory_bytes : units_at(capacity, RECLAIMED_MEMORY));
    if (millicpus >= 0)
        json_object_set_new(wanted, RECLAIMED_MILLICPU, json_integer(millicpus));
    if (bytes >= 0)
        json_object_set_new(wanted, RECLAIMED_MEMORY, json_integer(bytes));
}

/* The patch for one of the Node's resource lists, or NULL if it is right. */
static json_t *resources_patch(json_t *resources, json_t *wanted)
{
    AUTO_JSON json_t *patch = json_object();
    const char *name;
    json_t *value;

    json_object_foreach (resources, name, value)
        if ((text_after(name, RESOURCE_PREFIX) ||
             text_has_word(RECLAIMED_MILLICPU " " RECLAIMED_MEMORY, name)) &&
            !json_object_get(wanted, name))
            json_object_set_new(patch, name, json_null());
    json_object_foreach (wanted, name, value) {
        json_int_t units = json_integer_value(value);
        if (quantity_milli(json_label(resources, name)) != 1000 * units)
            json_object_set_new(
                patch, name,
                quantity_json(quantity_of_units(units, text_equal(name, RECLAIMED_MEMORY))));
    }
    return json_object_size(patch) ? json_incref(patch) : NULL;
}

static void advertise(struct pass *pass, const struct object *node, enum phase phase)
{
    const struct settings_row *settings = ROW_FIRST(pass->in, settings);
    json_t *capacity = json_at(node->status, "capacity"), *cpus;
    AUTO_JSON json_t *offered = offered_capacity(pass->in);
    AUTO_JSON json_t *wanted = json_object();
    const char *profile;

    json_object_foreach (offered, profile, cpus) {
        AUTO_FREE char *name = text_format(RESOURCE_PREFIX "%s", profile);
        json_object_set(wanted, name, cpus);
    }
    if (settings && settings->reclaim && phase != PHASE_RELEASED)
        add_reclaimed(pass->in, capacity, wanted);

    /* The kubelet would copy it to `allocatable`, which the scheduler reads, but only in 10 s. */
    json_t *patch = resources_patch(capacity, wanted);
    if (patch)
        request_patch_status(
            pass->out, node,
            json_pack("{so,so*}", "capacity", patch, "allocatable",
                      resources_patch(json_at(node->status, "allocatable"), wanted)));
}

static const struct object *find_pod(const struct rows *in, const char *uid)
{
    OBJECT_EACH (in, KIND_POD, pod)
        if (text_equal(pod->uid, uid))
            return pod;
    return NULL;
}

static json_t *container_entry(const struct pass *pass, const struct claim_row *claim)
{
    const struct object *pod = find_pod(pass->in, claim->origin.uid);
    AUTO_FREE char *workload = generated_name("%s-%s", claim->profile, pass->options->node_name);
    json_t *entry = json_pack("{ss,ss,so,ss,ss}", "name", claim->container, "pod",
                              claim->origin.name, "exclusiveCpus", json_cpu_array(&claim->cpus),
                              "powerProfile", claim->profile, "workload", workload);

    json_set_unless_empty(entry, "id",
                          json_string(pod ? pod_container_id(pod->json, claim->container) : ""));
    return entry;
}

static json_t *describe_profiles(const struct rows *in)
{
    json_t *lines = json_array();

    ROW_EACH (in, offer, offer)
        json_array_append_new(lines, json_sprintf("%s: %u || %u || %s", offer->name, offer->max_khz,
                                                  offer->min_khz, offer->epp));
    return lines;
}

static json_t *describe_workloads(const struct rows *in)
{
    json_t *lines = json_array();

    ROW_EACH (in, offer, offer) {
        struct cpus cpus = { 0 };
        ROW_EACH (in, pool, pool)
            if (pool->claim.kind <= CLAIM_WORKLOAD && text_equal(pool->claim.profile, offer->name))
                cpus_merge(&cpus, &pool->claim.cpus);
        AUTO_FREE char *list = cpus_format(&cpus);
        if (!offer->shared || *list)
            json_array_append_new(lines,
                                  json_sprintf("%s: %s || %s", offer->name, offer->name, list));
    }
    return lines;
}

/* KPM keeps its report in the spec. The operator's fields there are left as they are. */
static json_t *wanted_spec(const struct pass *pass, const struct object *power_node)
{
    json_t *spec = power_node->spec ? json_copy(power_node->spec) : json_object();
    json_t *containers = json_array(), *reserved = json_array(), *shared = NULL;
    struct cpus unaffected = { 0 };

    ROW_EACH (pass->in, pool, pool) {
        const struct offer_row *offer = find_offer(pass->in, pool->claim.profile);
        AUTO_FREE char *list = cpus_format(&pool->claim.cpus);
        if (!offer)
            cpus_merge(&unaffected, &pool->claim.cpus);
        else if (pool->claim.kind == CLAIM_CONTAINER)
            json_array_append_new(containers, container_entry(pass, &pool->claim));
        else if (pool->claim.kind == CLAIM_RESERVED)
            json_array_append_new(
                reserved, json_sprintf("%u || %u || %s", offer->max_khz, offer->min_khz, list));
        else if (pool->claim.kind == CLAIM_SHARED && !shared)
            shared = json_sprintf("%s || %u || %u || %s", offer->name, offer->max_khz,
                                  offer->min_khz, list);
    }

    json_set_unless_empty(spec, "powerProfiles", describe_profiles(pass->in));
    json_set_unless_empty(spec, "powerWorkloads", describe_workloads(pass->in));
    json_set_unless_empty(spec, "powerContainers", containers);
    json_set_unless_empty(spec, "reservedPools", reserved);
    json_set_unless_empty(spec, "sharedPool", shared);
    json_set_unless_empty(spec, "unaffectedCores", json_cpu_list(&unaffected));
    return spec;
}

static json_t *cpu_state(const struct pass *pass)
{
    json_t *state = json_object(), *pods = json_array(), *last = NULL;

    /* The pools of one pod follow each other. */
    ROW_EACH (pass->in, pool, pool) {
        const struct origin *pod = &pool->claim.origin;
        if (pool->claim.kind == CLAIM_SHARED)
            json_object_set_new(state, "sharedPool", json_cpu_array(&pool->claim.cpus));
        if (pool->claim.kind == CLAIM_RECLAIM)
            json_object_set_new(state, "reclaimPool", json_cpu_array(&pool->claim.cpus));
        if (pool->claim.kind != CLAIM_CONTAINER)
            continue;
        if (!text_equal(json_text(last, "uid"), pod->uid)) {
            last = json_pack("{ss,ss,ss,ss,s[]}", "node", pass->options->node_name, "name",
                             pod->name, "namespace", pod->namespace, "uid", pod->uid, "containers");
            json_array_append_new(pods, last);
        }
        json_array_append_new(json_at(last, "containers"), container_entry(pass, &pool->claim));
    }
    json_set_unless_empty(state, "guaranteedPods", pods);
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

    ROW_EACH (in, seen, seen) {
        const struct origin *origin = &seen->origin;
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

/* NULL for a clock that the node cannot set. */
static json_t *describe_range(uint32_t min_khz, uint32_t max_khz)
{
    return max_khz
               ? json_pack("{sI,sI}", "minKHz", (json_int_t)min_khz, "maxKHz", (json_int_t)max_khz)
               : NULL;
}

/* What the admission checks compare an object with. */
static json_t *describe_hardware(const struct rows *in)
{
    const struct machine_row *machine = ROW_FIRST(in, machine);
    uint32_t uncore_min_khz = UINT32_MAX, uncore_max_khz = 0;
    json_t *idle_states = json_array();

    ROW_EACH (in, uncore_domain, domain) {
        uncore_min_khz = LESSER(uncore_min_khz, domain->min_khz);
        uncore_max_khz = GREATER(uncore_max_khz, domain->max_khz);
    }
    idle_list_states(in, idle_states);
    return json_pack("{so*,so*,so}", "core", describe_range(machine->min_khz, machine->max_khz),
                     "uncore", describe_range(uncore_min_khz, uncore_max_khz), "idleStates",
                     idle_states);
}

static json_t *wanted_status(const struct pass *pass, const struct object *power_node,
                             const struct outcome_row *outcome)
{
    json_t *status = json_object(), *errors = errors_of(pass->in, &this_node);
    struct condition ready = { "True", "Applied", "The plan is in force." };

    if (outcome->phase == PHASE_HOLDING)
        ready = (struct condition){ "False", "NotApplied",
                                    "Waiting for the kubelet to say which CPUs the pods hold." };
    else if (outcome->failed_controls)
        ready = (struct condition){ "False", "NotApplied", "Some controls could not be set." };
    else if (outcome->phase == PHASE_RELEASED)
        ready =
            (struct condition){ "False", REASON_RELEASED, "The node has its original settings." };

    json_set_unless_empty(status, "powerNodeCPUState",
                          outcome->phase == PHASE_HOLDING
                              ? json_incref(json_at(power_node->status, "powerNodeCPUState"))
                              : cpu_state(pass));
    json_set_unless_empty(status, "capacity", offered_capacity(pass->in));
    json_set_unless_empty(status, "driver", json_string(ROW_FIRST(pass->in, machine)->driver));
    json_object_set_new(status, "hardware", describe_hardware(pass->in));
    json_set_unless_empty(status, "settings", describe_settings(pass->in));
    json_set_unless_empty(status, "objects", object_reports(pass->in));
    json_set_unless_empty(status, "errors", errors);
    status_set_ready(status, power_node, ready, pass->now_s);
    return status;
}

static void report(struct pass *pass, const struct object *power_node,
                   const struct outcome_row *outcome)
{
    /* The spec goes first, because changing it moves the generation that the status names. */
    AUTO_JSON json_t *spec = wanted_spec(pass, power_node);
    json_t *patch =
        outcome->phase == PHASE_HOLDING ? NULL : json_merge_patch(power_node->spec, spec);

    if (patch)
        request_patch(pass->out, power_node, json_pack("{so}", "spec", patch));
    else
        request_status(pass->out, power_node, wanted_status(pass, power_node, outcome));
}

void node_reconcile(struct pass *pass)
{
    const char *name = pass->options->node_name;
    const struct object *node = rows_find_object(pass->in, KIND_NODE, name);
    const struct object *power_node = rows_find_object(pass->in, KIND_POWER_NODE, name);
    const struct outcome_row *outcome = ROW_FIRST(pass->in, outcome);

    if (!pass_owns_node(pass) || pass->options->manifests || !outcome)
        return;
    if (node)
        advertise(pass, node, outcome->phase);

    /* The PowerNode of a node that is no longer selected is about to be deleted. */
    if (outcome->phase == PHASE_RELEASED && !power_node_is_released(power_node))
        return;
    if (power_node)
        report(pass, power_node, outcome);
    ROW_EACH (pass->in, problem, problem)
        if (problem->origin.kind == KIND_POD)
            request_event(pass->out, &problem->origin, problem->reason, problem->message, name);
}
