/*
 * Pods: a claim for each container that holds exclusive CPUs, with the profile that it requests, or
 * else that of a workload which selects its pod. A container without a profile, or whose request is
 * refused, still gets a claim, which keeps its CPUs out of the shared pool.
 */
#include "wattle/model/pod.h"
#include "wattle/model/pod_selector.h"
#include "wattle/model/qos.h"
#include "wattle/model/settings.h"
#include "wattle/worker/reconcile.h"

struct pod_context {
    struct pass *pass;
    const json_t *custom_devices;
    const struct object *pod;
    struct origin origin;
    size_t first_claim, first_problem; /* of this pod, in the pass's output */
};

static void report_problem(const struct pod_context *context, const char *reason,
                           const char *container, const char *format, ...) PRINTF(4, 5);

/* `container` is NULL for a problem of the pod as a whole. */
static void report_problem(const struct pod_context *context, const char *reason,
                           const char *container, const char *format, ...)
{
    char cause[MESSAGE_BYTES];
    va_list arguments;

    if (ROW_COUNT(context->pass->out, problem) - context->first_problem == MAX_POD_EVENTS)
        return;
    va_start(arguments, format);
    text_vprint(cause, sizeof cause, format, arguments);
    va_end(arguments);

    struct rows *out = context->pass->out;
    struct problem_row *problem =
        container ? problem_add(out, &context->origin, SEVERITY_ERROR, "container %s: %s",
                                container, cause)
                  : problem_add(out, &context->origin, SEVERITY_ERROR, "%s", cause);
    TEXT_COPY(problem->reason, reason);
}

/* NULL unless Wattle, rather than the kubelet, assigns the CPUs. */
static const struct pinning_row *pinning_in_force(const struct rows *in)
{
    const struct pinning_row *pinning = ROW_FIRST(in, pinning);
    return pinning && !pinning->refused && !pinning->pools_only ? pinning : NULL;
}

static enum nri_mode nri_mode(const struct rows *in)
{
    const struct settings_row *settings = ROW_FIRST(in, settings);
    return settings ? settings->nri : NRI_OFF;
}

/* True once each source of grants has published its first list. */
static bool grants_are_known(const struct rows *in)
{
    const struct settings_row *settings = ROW_FIRST(in, settings);
    const struct nri_row *nri = ROW_FIRST(in, nri);

    if (settings && settings->pinning && !ROW_FIRST(in, pinning))
        return false;
    if (nri_mode(in) == NRI_OBSERVE && !(nri && (nri->synchronizations || nri->unreachable)))
        return false;
    return pinning_in_force(in) || ROW_FIRST(in, kubelet);
}

static bool awaits_pools(const struct rows *in)
{
    const struct settings_row *settings = ROW_FIRST(in, settings);

    return settings_move_containers(settings) && !ROW_FIRST(in, pinning) &&
           (settings->reclaim || ROW_COUNT(in, pod_selector));
}

static void add_claim(struct pass *pass, const struct origin *pod, const char *container,
                      const struct cpus *cpus)
{
    if (cpus_empty(cpus) || ROW_COUNT(pass->out, claim) == MAX_CLAIMS)
        return;

    struct claim_row *claim = ROW_ADD(pass->out, claim);
    memcpy(&claim->origin, pod, sizeof *pod);
    claim->kind = CLAIM_CONTAINER;
    claim->cpus = *cpus;
    TEXT_COPY(claim->container, container);
}

/* Adds a claim, as yet without a profile, for each of the pod's containers that holds CPUs. */
static void add_claims(const struct pod_context *context)
{
    size_t count;
    const struct grant_row *grants = pod_grants(context->pass->in, context->pod->uid, &count);

    for (size_t i = 0; i < count; i++)
        add_claim(context->pass, &context->origin, grants[i].container, &grants[i].cpus);
}

static struct claim_row *claim_of(const struct pod_context *context, const char *container)
{
    struct claim_row *claims = context->pass->out->of[ROW_claim].items;

    for (size_t i = context->first_claim; i < ROW_COUNT(context->pass->out, claim); i++)
        if (text_equal(claims[i].container, container))
            return &claims[i];
    return NULL;
}

/* Why a container has no CPUs of its own; NULL while it may yet get some. */
static const char *why_no_cpus(const struct pod_context *context,
                               const struct profile_request *request)
{
    const struct rows *in = context->pass->in;
    const json_t *pod = context->pod->json;
    const struct grant_row *grant = pod_grant(in, context->pod->uid, request->name);

    if (pinning_in_force(in) && request->runs_once)
        return "pinning gives none to an init container";
    if (pinning_in_force(in))
        return pod_pin(in, pod_local_uid(pod), request->name)
                   ? "that takes a limit of whole CPUs and the CPU policy exclusive or immovable"
                   : NULL;
    if (!grant || !grants_are_known(in))
        return NULL;

    /* NRI knows of a container's CPUs only from its creation to its end. */
    if (nri_mode(in) != NRI_OFF && container_expects_cpus(pod, request->container) &&
        (request->runs_once || !*pod_container_id(pod, request->name)))
        return NULL;
    if (container_has_claims(request->container))
        return "neither the kubelet nor a DRA driver lists any for it";
    if (request->pod_has_resources)
        return POD_LEVEL_RESOURCES;
    if (!pod_is_guaranteed(pod))
        return "the pod is not Guaranteed; the kubelet's static CPU manager policy needs equal "
               "requests and limits, of CPU and memory, on every container";
    if (request->is_init && grant->omits_sidecars)
        return "this kubelet does not list sidecars in its PodResources API";
    return "that takes the kubelet's static CPU manager policy";
}

static void grant_request(const struct pod_context *context, const struct profile_request *request)
{
    struct claim_row *claim = claim_of(context, request->name);
    const char *reason, *cause;
    struct error err;

    int64_t wanted = profile_request_check(request, context->custom_devices, &reason, &err);
    if (wanted == 0)
        report_problem(context, reason, request->name, "%s", err.text);
    else if (!claim && (cause = why_no_cpus(context, request)))
        report_problem(context, "NoExclusiveCPUs", request->name,
                       "it has no exclusive CPUs to tune: %s", cause);
    else if (claim && cpus_count(&claim->cpus) != wanted)
        report_problem(context, "CPUCountMismatch", request->name,
                       "it asks for %lld CPUs of %s but was given %u", (long long)wanted,
                       request->profile, cpus_count(&claim->cpus));
    else if (claim)
        TEXT_COPY(claim->profile, request->profile);
    if (claim) {
        claim->missed = json_at(context->pod->json, POD_MISSED) != NULL;
        claim->runs_once = request->runs_once;
    }

    const struct grant_row *grant = pod_grant(context->pass->in, context->pod->uid, request->name);
    if (claim && *claim->profile && grant && grant->late)
        report_problem(
            context, REASON_TUNED_LATE, request->name,
            "it started before the kubelet said which CPUs it holds, and ran without profile %s "
            "until then",
            request->profile);
}

static void grant_requests(const struct pod_context *context)
{
    const json_t *pod = context->pod->json;
    struct profile_request request;

    if (text_equal(context->pod->namespace, "kube-system")) {
        report_problem(context, "InvalidRequest", NULL, "pods in kube-system are given no profile");
        return;
    }
    if (json_at(pod, POD_TRIMMED))
        report_problem(
            context, "PodTooLarge", NULL,
            "its containers are too many or too large to be read whole, so some may run without "
            "their profile");
    if (json_at(pod, POD_LABELS_TRIMMED))
        report_problem(
            context, "PodTooLarge", NULL,
            "its labels are too many to be read whole, so no schedule changes its profile");
    for (size_t cursor = 0; pod_next_profile_request(pod, &cursor, &request);) {
        request.has_nri = nri_mode(context->pass->in) != NRI_OFF;
        grant_request(context, &request);
    }
}

/* Gives the strongest selecting workload's profile to the containers that ask for none. */
static void grant_selected(const struct pod_context *context, const struct pod_selectors *selectors)
{
    const json_t *pod = context->pod->json;
    size_t match = pod_selectors_match(selectors, 0, context->pod);
    struct pod_container container;

    if (match == selectors->count)
        return;
    for (size_t cursor = 0; pod_next_container(pod, &cursor, &container);) {
        struct claim_row *claim = claim_of(context, container.name);
        if (!claim || container_asks_for_profile(container.json))
            continue;
        TEXT_COPY(claim->profile, selectors->items[match].row->profile);
        TEXT_COPY(claim->selected_by, selectors->items[match].row->origin.name);
        claim->missed = json_at(pod, POD_MISSED) != NULL;
    }
}

static bool holds_cpus(const struct rows *in, const struct object *pod)
{
    size_t count;
    const struct grant_row *grants = pod_grants(in, pod->uid, &count);

    /* A row for the pod as a whole sorts first, so the last row is a container's if any is. */
    return count && !cpus_empty(&grants[count - 1].cpus);
}

/* Whether the pod's spec allows for exclusive CPUs, which tuning the shared pool could slow. */
static bool may_hold_cpus(const struct rows *in, const struct object *pod)
{
    const struct settings_row *settings = ROW_FIRST(in, settings);
    struct pod_container container;

    for (size_t cursor = 0; pod_next_container(pod->json, &cursor, &container);)
        if (container_expects_cpus(pod->json, container.json) ||
            (settings && settings->pinning && container_whole_cpus(container.json)))
            return true;
    return pod_asks_for_profile(pod->json);
}

static void add_unknown_holders(struct pass *pass)
{
    ROW_EACH (pass->in, unknown_holder, holder) {
        struct object pod = {
            .kind = KIND_POD, .namespace = holder->namespace, .name = holder->pod, .uid = ""
        };
        struct origin origin = origin_of(&pod);
        add_claim(pass, &origin, holder->container, &holder->cpus);
    }
}

void pod_reconcile(struct pass *pass)
{
    AUTO_JSON json_t *devices = json_array();
    AUTO_POD_SELECTORS struct pod_selectors selectors = pod_selectors_of(pass->in);
    uint32_t asking = 0, possible_holders = 0;

    ROW_EACH (pass->in, custom_device, device)
        json_array_append_new(devices, json_string(device->name));

    /* Pods that hold CPUs go first, so that the other pods cannot use up MAX_PODS. */
    for (int holding = 1; holding >= 0; holding--) {
        OBJECT_EACH (pass->in, KIND_POD, pod) {
            if (holds_cpus(pass->in, pod) != holding)
                continue;
            bool asks = pod_asks_for_profile(pod->json);
            asking += asks;
            possible_holders += !grants_are_known(pass->in) && may_hold_cpus(pass->in, pod);
            if (!pass_owns(pass, pod->uid))
                continue;

            struct pod_context context = { pass,
                                           devices,
                                           pod,
                                           origin_of(pod),
                                           ROW_COUNT(pass->out, claim),
                                           ROW_COUNT(pass->out, problem) };
            add_claims(&context);
            if (holding)
                grant_selected(&context, &selectors);
            if (asks && asking > MAX_PODS)
                report_problem(&context, "TooManyPods", NULL,
                               "more than %d pods on this node ask for profiles", MAX_PODS);
            else if (asks)
                grant_requests(&context);
        }
    }
    if (pass_owns_node(pass))
        add_unknown_holders(pass);

    /* Every replica adds this row, since each sees the kubelet's answer at a different time. */
    if (possible_holders > 0 || awaits_pools(pass->in))
        ROW_ADD(pass->out, pending_pods)->pods = possible_holders;
}
