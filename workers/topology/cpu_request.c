#include "cpu_request.h"

#include <stdlib.h>

#include "wattle/kube/quantity.h"
#include "wattle/model/settings.h"

#define CPU_POLICY CRANE_PREFIX "cpu-policy"
#define RESULT CRANE_PREFIX "topology-result"
#define EXCLUDE_RESERVED CRANE_PREFIX "exclude-reserved-cpus"

/* The spellings that Go's strconv.ParseBool accepts. */
#define TRUE_WORDS "1 t T true True TRUE"
#define FALSE_WORDS "0 f F false False FALSE"

bool node_is_topology_aware(const json_t *labels)
{
    return !text_has_word(FALSE_WORDS, json_label(labels, AWARENESS));
}

uint32_t container_pinnable_cpus(const json_t *container)
{
    int64_t cpus = container_whole_cpus(container);
    return (uint32_t)MIN(cpus, MAX_CPUS + 1);
}

static int read_quota(const json_t *entry, const struct layout *layout, uint32_t *quotas,
                      struct error *err)
{
    const json_t *cpu = json_at(entry, "resources.capacity.cpu");
    const char *name = json_text(entry, "name"), *number = text_after(name, "node");
    struct quantity quantity;
    uint32_t id;

    if (!cpu || !text_equal(json_text(entry, "type"), "Node"))
        return 0;
    if (quantity_from_json(cpu, &quantity) < 0 || quantity.nano < 0) {
        AUTO_FREE char *found = json_compact(cpu);
        return error_set(err, EINVAL, "zone \"%.60s\": cpu %.60s is not a quantity", name, found);
    }
    const struct zone *zone = number && text_to_u32(number, &id) ? layout_zone(layout, id) : NULL;
    if (!zone)
        return error_set(err, EINVAL, "this node has no zone \"%.60s\"", name);

    uint32_t *quota = &quotas[zone - layout->zones];
    *quota = (uint32_t)MIN(*quota + MIN(quantity_units(quantity), MAX_CPUS), MAX_CPUS);
    return 0;
}

static int read_topology_result(const char *text, const struct layout *layout,
                                struct cpu_request *request, struct error *err)
{
    AUTO_FREE uint32_t *quotas = xcalloc(layout->zone_count, sizeof *quotas);
    AUTO_JSON json_t *result = json_loads(text, 0, NULL);
    uint32_t total = 0;

    if (!json_is_array(result))
        return error_set(err, EINVAL, "expected a JSON list of zones");
    JSON_EACH (result, entry)
        if (read_quota(entry, layout, quotas, err) < 0)
            return -err->code;
    for (size_t i = 0; i < layout->zone_count; i++)
        total += quotas[i];
    if (total != request->cpus)
        return error_set(err, EINVAL, "its zones have %u CPUs, but the containers ask for %u",
                         total, request->cpus);
    request->quotas = quotas;
    quotas = NULL;
    return 0;
}

static void report_ignored(const struct object *pod, const char *annotation, const char *cause,
                           struct rows *problems)
{
    struct origin origin = origin_of(pod);
    struct problem_row *problem =
        problem_add(problems, &origin, SEVERITY_WARNING, "%s: \"%.80s\" is ignored: %s", annotation,
                    pod_annotation(pod->json, annotation), cause);
    TEXT_COPY(problem->reason, "InvalidAnnotation");
}

struct cpu_request cpu_request_read(const struct object *pod, const struct layout *layout,
                                    const struct settings_row *settings, const json_t *node_labels,
                                    struct rows *problems)
{
    const char *policy = pod_annotation(pod->json, CPU_POLICY);
    const char *aware = pod_annotation(pod->json, AWARENESS);
    const char *exclude = pod_annotation(pod->json, EXCLUDE_RESERVED);
    const char *result = pod_annotation(pod->json, RESULT);
    struct cpu_request request = {
        .policy = settings->default_cpu_policy,
        .aware = node_is_topology_aware(node_labels),
        .exclude_reserved = text_equal(exclude, "true"),
    };
    struct error err;

    if (cpu_policy_named(policy) != CPU_POLICIES)
        request.policy = cpu_policy_named(policy);
    else if (*policy)
        report_ignored(pod, CPU_POLICY, "expected none, exclusive, numa or immovable", problems);

    if (text_has_word(TRUE_WORDS " " FALSE_WORDS, aware))
        request.aware = text_has_word(TRUE_WORDS, aware);
    else if (*aware)
        report_ignored(pod, AWARENESS, "expected true or false", problems);
    if (*exclude && !text_has_word("true false", exclude))
        report_ignored(pod, EXCLUDE_RESERVED, "expected true or false", problems);

    if (request.policy == CPU_POLICY_NONE || (settings->reclaim && pod_is_reclaimed(pod->json)))
        return request;
    JSON_EACH (json_at(pod->spec, "containers"), container)
        request.cpus += container_pinnable_cpus(container);
    if (request.cpus && *result && read_topology_result(result, layout, &request, &err) < 0)
        report_ignored(pod, RESULT, err.text, problems);
    return request;
}

void cpu_request_free(struct cpu_request *request)
{
    free(request->quotas);
}
