/*
 * PowerWorkload: claims on the shared pool, on reserved CPUs and on CPUs named by hand; and the
 * selectors by which `pod` and `topology` give pods a profile.
 */
#include "wattle/kube/selector.h"
#include "wattle/model/pod_selector.h"
#include "wattle/model/qos.h"
#include "wattle/model/targeting.h"
#include "wattle/worker/reconcile.h"

static int validate_workload(const struct pass *pass, const struct object *object, void *out,
                             struct decoder *decoder)
{
    const struct workload_spec *spec = out;

    if (decode_workload_spec(object->spec, out, decoder) < 0)
        return -EINVAL;

    AUTO_JSON json_t *selector = targeting_selector(object);
    bool selected = selector && selector_matches(selector, pass_node_labels(pass));
    return selected || text_equal(spec->node.name, pass->options->node_name) ? ACCEPTED
                                                                             : NOT_FOR_THIS_NODE;
}

/* Returns NULL if it adds none. */
static struct claim_row *add_claim(struct pass *pass, const struct origin *origin,
                                   enum claim_kind kind, const struct cpus *cpus,
                                   const char *profile)
{
    if (kind != CLAIM_SHARED && cpus_empty(cpus))
        return NULL;
    if (ROW_COUNT(pass->out, claim) == MAX_CLAIMS) {
        problem_add(pass->out, origin, SEVERITY_ERROR,
                    NOT_IN_FORCE "this node has more than the limit of %d workloads and reserved "
                                 "groups",
                    MAX_CLAIMS);
        return NULL;
    }

    struct claim_row *claim = ROW_ADD(pass->out, claim);
    claim->origin = *origin;
    claim->kind = kind;
    claim->cpus = *cpus;
    TEXT_COPY(claim->profile, profile);
    return claim;
}

/*
 * Until the kubelet has said which CPUs it reserves, the CPUs stay as they are. Without a cluster
 * there may be no kubelet at all, so only one that has answered is waited for.
 */
static struct cpus system_cpus(struct pass *pass)
{
    const struct kubelet_row *kubelet = ROW_FIRST(pass->in, kubelet);
    bool has_kubelet = !pass->options->manifests || (kubelet && !kubelet->silent);

    pass->demand |= has_kubelet ? FEATURE_ALLOCATABLE : 0;
    if (has_kubelet && !ROW_FIRST(pass->in, cpu_manager) && !ROW_COUNT(pass->out, pending_pods))
        ROW_ADD(pass->out, pending_pods);
    return qos_system_cpus(pass->in);
}

static void add_shared_pool(struct pass *pass, const struct origin *origin,
                            const struct workload_spec *spec)
{
    struct cpus untouched = { 0 }, all = { 0 };

    JSON_EACH (spec->reserved, entry) {
        struct reserved_group group;
        struct decoder decoder = { 0 };
        decode_reserved_group(entry, &group, &decoder);
        cpus_merge(&all, &group.cpus);
        if (*group.profile)
            add_claim(pass, origin, CLAIM_RESERVED, &group.cpus, group.profile);
        else
            cpus_merge(&untouched, &group.cpus);
    }
    if (spec->reserve_system_cpus) {
        struct cpus system = system_cpus(pass);
        cpus_subtract(&system, &all); /* a group may give them a profile */
        cpus_merge(&untouched, &system);
    }
    add_claim(pass, origin, CLAIM_RESERVED, &untouched, "");

    struct claim_row *shared =
        add_claim(pass, origin, CLAIM_SHARED, &(struct cpus){ 0 }, spec->profile);
    if (shared)
        shared->shed_priority = spec->shed_priority;
    pass_report_absent_cpus(pass, origin, "spec.reservedCPUs", &all);
}

/* Claims the CPUs that a user named, but not those in `containers`, which belong to pods. */
static void add_fixed_cpus(struct pass *pass, const struct object *workload,
                           const struct workload_spec *spec)
{
    struct origin origin = pass_origin(pass, workload);
    struct cpus fixed = spec->node.cpus, listed = workload_listed_cpus(workload);

    cpus_intersect(&listed, &fixed);
    cpus_subtract(&fixed, &listed);
    add_claim(pass, &origin, CLAIM_WORKLOAD, &fixed, spec->profile);
    pass_report_absent_cpus(pass, &origin, "spec.workloadNodes.cpuIds", &fixed);
    if (cpus_empty(&listed))
        return;

    AUTO_FREE char *list = cpus_format(&listed);
    problem_add(pass->out, &origin, SEVERITY_WARNING,
                "spec.workloadNodes.cpuIds: CPU %.200s is left to the pods, because `containers` "
                "lists it; remove `containers`, and the ids that you do not want fixed",
                list);
}

static void add_pod_selector(struct pass *pass, const struct origin *origin,
                             const struct workload_spec *spec)
{
    if (ROW_COUNT(pass->out, pod_selector) == MAX_POD_SELECTORS) {
        problem_add(pass->out, origin, SEVERITY_ERROR,
                    NOT_IN_FORCE
                    "this node has more than the limit of %d workloads that select pods",
                    MAX_POD_SELECTORS);
        return;
    }

    struct pod_selector_row *row = pod_selector_add(pass->out, origin, spec->pods);
    row->min_cpus = spec->pool.min_cpus;
    row->max_cpus = spec->pool.max_cpus;
    row->shed_priority = spec->shed_priority;
    TEXT_COPY(row->profile, spec->profile);

    /* `topology` makes the pools, or says why it cannot. */
    if (!options_have_pods(pass->options))
        problem_add(
            pass->out, origin, SEVERITY_WARNING,
            "spec.pods: without a cluster only --kubelet-read-only-port can supply the pods");
    else
        pass->demand |= FEATURE_TOPOLOGY;
}

static void warn_of_unused_fields(struct pass *pass, const struct origin *origin,
                                  const struct workload_spec *spec)
{
    if (!spec->all_cores && (json_array_size(spec->reserved) || spec->reserve_system_cpus))
        problem_add(pass->out, origin, SEVERITY_WARNING,
                    "spec.%s: has no effect without allCores: true",
                    spec->reserve_system_cpus ? "reserveSystemCPUs" : "reservedCPUs");
    if (!spec->pods && (spec->pool.min_cpus > 0 || spec->pool.max_cpus < MAX_CPUS))
        problem_add(pass->out, origin, SEVERITY_WARNING, "spec.cpus: has no effect without pods");
    if (spec->shed_priority && !spec->all_cores && !spec->pods)
        problem_add(pass->out, origin, SEVERITY_WARNING,
                    "spec.shedPriority: has no effect, since CPUs in cpuIds never yield");
    if (!*spec->profile && (spec->all_cores || spec->pods || !cpus_empty(&spec->node.cpus)))
        problem_add(pass->out, origin, SEVERITY_WARNING,
                    "spec.powerProfile: none is named, so no frequency is set");
}

static void add_fixed_cpus_row(struct rows *out)
{
    struct cpus fixed = { 0 };

    ROW_EACH (out, claim, claim)
        cpus_merge(&fixed, &claim->cpus);
    ROW_ADD(out, fixed_cpus)->cpus = fixed;
}

void workload_reconcile(struct pass *pass)
{
    OBJECT_EACH (pass->in, KIND_WORKLOAD, object) {
        struct origin origin = origin_of(object);
        struct workload_spec spec;
        size_t observed_before = ROW_COUNT(pass->out, observed);

        if (!pass_owns(pass, object->name) || workload_is_generated(object))
            continue;
        if (!pass_accept(pass, object, validate_workload, &spec)) {
            if (*object->file && ROW_COUNT(pass->out, observed) == observed_before &&
                !json_at(object->spec, "nodeSelector") && !json_at(object->spec, "nodePercent"))
                problem_add(
                    pass->out, &origin, SEVERITY_WARNING,
                    "spec: neither powerNodeSelector nor workloadNodes.name selects this node, %s",
                    pass->options->node_name);
            continue;
        }

        origin = pass_origin(pass, object);
        if (spec.all_cores)
            add_shared_pool(pass, &origin, &spec);
        else if (spec.pods)
            add_pod_selector(pass, &origin, &spec);
        else
            add_fixed_cpus(pass, object, &spec);
        warn_of_unused_fields(pass, &origin, &spec);
    }
    add_fixed_cpus_row(pass->out);
}
