/* PowerWorkload: claims on the shared pool, on reserved CPUs, and on CPUs named by hand. */
#include "wattle/kube/selector.h"
#include "wattle/worker/reconcile.h"

static int validate_workload(const struct pass *pass, const struct object *object, void *out,
                             struct decoder *decoder)
{
    const struct workload_spec *spec = out;

    if (decode_workload_spec(object->spec, out, decoder) < 0)
        return -EINVAL;

    /*
     * An allCores workload applies to the named node and to the nodes that its selector matches. A
     * list of CPU ids applies only to the named node, if there is one.
     */
    bool named = text_equal(spec->node.name, pass->options->node_name);
    bool selector_counts =
        !*spec->node.name || (spec->all_cores && json_object_size(spec->node_labels));
    bool selected = selector_counts && labels_match(spec->node_labels, pass_node_labels(pass));
    return named || selected ? ACCEPTED : NOT_FOR_THIS_NODE;
}

static void add_claim(struct pass *pass, const struct origin *origin, enum claim_kind kind,
                      const struct cpus *cpus, const char *profile)
{
    if (kind != CLAIM_SHARED && cpus_empty(cpus))
        return;
    if (ROW_COUNT(pass->out, claim) == MAX_CLAIMS) {
        problem_add(pass->out, origin, SEVERITY_ERROR,
                    NOT_IN_FORCE "this node has more than the limit of %d workloads and reserved "
                                 "groups",
                    MAX_CLAIMS);
        return;
    }

    struct claim_row *claim = ROW_ADD(pass->out, claim);
    claim->origin = *origin;
    claim->kind = kind;
    claim->cpus = *cpus;
    TEXT_COPY(claim->profile, profile);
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
    add_claim(pass, origin, CLAIM_RESERVED, &untouched, "");
    add_claim(pass, origin, CLAIM_SHARED, &(struct cpus){ 0 }, spec->profile);
    pass_report_absent_cpus(pass, origin, "spec.reservedCPUs", &all);
}

/* Claims the CPUs that a user named, but not those in `containers`, which belong to pods. */
static void add_fixed_cpus(struct pass *pass, const struct object *workload,
                           const struct workload_spec *spec)
{
    struct origin origin = origin_of(workload);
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

void workload_reconcile(struct pass *pass)
{
    OBJECT_EACH (pass->in, KIND_WORKLOAD, object) {
        struct origin origin = origin_of(object);
        struct workload_spec spec;
        size_t observed_before = ROW_COUNT(pass->out, observed);

        if (!pass_owns(pass, object->name) || workload_is_generated(object))
            continue;
        if (!pass_accept(pass, object, validate_workload, &spec)) {
            if (*object->file && ROW_COUNT(pass->out, observed) == observed_before)
                problem_add(
                    pass->out, &origin, SEVERITY_WARNING,
                    "spec: neither powerNodeSelector nor workloadNodes.name selects this node, %s",
                    pass->options->node_name);
            continue;
        }

        if (spec.all_cores)
            add_shared_pool(pass, &origin, &spec);
        else
            add_fixed_cpus(pass, object, &spec);

        if (!spec.all_cores && json_array_size(spec.reserved))
            problem_add(pass->out, &origin, SEVERITY_WARNING,
                        "spec.reservedCPUs: has no effect without allCores: true");
        if (!*spec.profile && (spec.all_cores || !cpus_empty(&spec.node.cpus)))
            problem_add(pass->out, &origin, SEVERITY_WARNING,
                        "spec.powerProfile: none is named, so no frequency is set");
    }
}
