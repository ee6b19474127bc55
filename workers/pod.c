/* Pods: matches what each container asks for with the CPUs that the kubelet gave it. */
#include "wattle/reconcile.h"
#include "wattle/wish.h"

struct subject {
    struct pass *pass;
    const json_t *custom_devices;
    struct origin pod;
    struct wish wish;
};

static void refuse(const struct subject *subject, const char *reason, const char *format, ...)
    PRINTF(3, 4);

static void refuse(const struct subject *subject, const char *reason, const char *format, ...)
{
    char cause[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vprint(cause, sizeof cause, format, arguments);
    va_end(arguments);

    struct problem_row *problem = problem_add(subject->pass->out, &subject->pod, SEVERITY_ERROR,
                                              "container %s: %s", subject->wish.name, cause);
    TEXT_COPY(problem->reason, reason);
}

/* Returns how many CPUs the container asks of its profile, or 0 if it cannot have them. */
static int64_t check_request(const struct subject *subject)
{
    const char *reason;
    struct error err;

    int64_t cpus = wish_check(&subject->wish, subject->custom_devices, &reason, &err);
    if (cpus == 0)
        refuse(subject, reason, "%s", err.text);
    return cpus;
}

/* NULL unless Wattle hands out the CPUs. */
static const struct pinning_row *pinning_in_force(const struct rows *in)
{
    const struct pinning_row *pinning = ROW_FIRST(in, pinning);
    return pinning && !pinning->refused ? pinning : NULL;
}

/* Whether it is known who hands out the CPUs, and that one has spoken. */
static bool grants_are_known(const struct rows *in)
{
    const struct settings_row *settings = ROW_FIRST(in, settings);

    if (settings && settings->pinning && !ROW_FIRST(in, pinning))
        return false;
    return pinning_in_force(in) || ROW_FIRST(in, kubelet);
}

static bool awaits_reclaim_pool(const struct rows *in)
{
    const struct settings_row *settings = ROW_FIRST(in, settings);
    return settings && settings->pinning && settings->reclaim && !ROW_FIRST(in, pinning);
}

/* The CPUs that a container has to itself; NULL while that is not known. */
static const struct cpus *own_cpus(const struct rows *in, const struct object *pod,
                                   const char *container)
{
    static const struct cpus none;

    if (pinning_in_force(in)) {
        const struct pin_row *pin = pod_pin(in, pod_local_uid(pod->json), container);
        return !pin ? NULL : pin->dedicated ? &pin->cpus : &none;
    }
    const struct grant_row *grant = pod_grant(in, pod->uid, container);
    return grant ? &grant->cpus : NULL;
}

static void add_container(const struct subject *subject, const struct object *pod)
{
    const struct rows *in = subject->pass->in;
    const struct wish *wish = &subject->wish;
    const struct cpus *cpus = own_cpus(in, pod, wish->name);
    int64_t wanted = check_request(subject);
    uint32_t granted = cpus ? cpus_count(cpus) : 0;

    if (wanted == 0 || !cpus || (granted == 0 && !grants_are_known(in)))
        return;
    if (granted == 0) {
        refuse(subject, "NoExclusiveCPUs", "it has no exclusive CPUs to tune; that takes %s",
               pinning_in_force(in)
                   ? "a limit of whole CPUs and the CPU policy exclusive or immovable"
                   : "a Guaranteed pod, whole CPUs and the kubelet's static CPU manager policy");
    } else if (granted != wanted) {
        refuse(subject, "CPUCountMismatch", "it asks for %lld CPUs of %s but was given %u",
               (long long)wanted, wish->profile, granted);
    } else {
        struct claim_row *claim = ROW_ADD(subject->pass->out, claim);
        claim->origin = subject->pod;
        claim->kind = CLAIM_CONTAINER;
        claim->cpus = *cpus;
        TEXT_COPY(claim->container, wish->name);
        TEXT_COPY(claim->profile, wish->profile);
    }
}

void pod_reconcile(struct pass *pass)
{
    AUTO_JSON json_t *devices = json_array();
    uint32_t count = 0;

    ROW_EACH (pass->in, custom_device, device)
        json_array_append_new(devices, json_string(device->name));
    OBJECT_EACH (pass->in, KIND_POD, pod) {
        struct subject subject = { .pass = pass, .custom_devices = devices, .pod = origin_of(pod) };
        count++;
        for (size_t cursor = 0;
             pass_owns(pass, pod->uid) && pod_next_wish(pod->json, &cursor, &subject.wish);) {
            if (count <= MAX_PODS)
                add_container(&subject, pod);
            else
                refuse(&subject, "TooManyPods", "more than %d pods on this node ask for profiles",
                       MAX_PODS);
        }
    }

    /* From every replica, since each hears of the kubelet's answer in its own time. */
    if ((count > 0 && !grants_are_known(pass->in)) || awaits_reclaim_pool(pass->in))
        ROW_ADD(pass->out, hold)->pods = count;
}
