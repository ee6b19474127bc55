/* The network rules of resource-qos-config. Koordinator's denials for these have no `reason`. */
#include "slo.h"
#include "wattle/kube/quantity.h"

#define QOS "data.resource-qos-config"

static const char *const classes[] = { "lsrClass", "lsClass", "beClass" };
static const char *const requests[] = { "ingressRequest", "egressRequest" };

/* The cluster's strategy, or one for some nodes. */
struct subject {
    json_t *strategy;
    char path[64];
    bool for_cluster;

    json_t *system;
    json_t *system_by_selector;
    json_t *findings;
};

static json_t *setting(const json_t *strategy, const char *class, const char *name)
{
    json_t *value = json_object_get(json_at(json_object_get(strategy, class), "networkQOS"), name);
    return json_is_null(value) ? NULL : value;
}

static void check_values(const struct subject *subject)
{
    static const char *const names[] = { "ingressRequest", "ingressLimit", "egressRequest",
                                         "egressLimit" };
    struct quantity quantity;

    for (size_t i = 0; i < COUNT_OF(classes) * COUNT_OF(names); i++) {
        const char *class = classes[i / COUNT_OF(names)], *name = names[i % COUNT_OF(names)];
        json_t *value = setting(subject->strategy, class, name);
        if (json_is_string(value)
                ? quantity_from_json(value, &quantity) != -EINVAL
                : json_integer_value(value) >= 0 && json_integer_value(value) <= 100)
            continue;
        AUTO_FREE char *path = text_format("%s.%s.networkQOS.%s", subject->path, class, name);
        AUTO_FREE char *found = json_compact(value);
        finding_fail(subject->findings, NULL, path,
                     "must be a percentage from 0 to 100 or a quantity such as \"50M\", not %.60s",
                     found);
    }
}

struct sums {
    __int128 percent, quantity;
    bool has_percent, has_quantity;
};

static struct sums add_up(const json_t *strategy, const char *request)
{
    struct sums sums = { 0 };
    struct quantity quantity;

    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        json_t *value = setting(strategy, classes[i], request);
        sums.percent += json_integer_value(value);
        sums.has_percent |= json_is_integer(value);
        sums.has_quantity |= json_is_string(value);
        if (json_is_string(value) && quantity_from_json(value, &quantity) != -EINVAL)
            sums.quantity += quantity_units(quantity);
    }
    return sums;
}

static void check_one_form(const struct subject *subject)
{
    struct sums in = add_up(subject->strategy, requests[0]);
    struct sums out = add_up(subject->strategy, requests[1]);

    if ((in.has_percent || out.has_percent) && (in.has_quantity || out.has_quantity))
        finding_fail(subject->findings, NULL, subject->path,
                     "network requests must be all percentages or all quantities");
}

static void check_percentages(const struct subject *subject)
{
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct sums sums = add_up(subject->strategy, requests[i]);
        if (sums.percent > 100)
            finding_fail(subject->findings, NULL, subject->path,
                         "the classes' %s adds up to %lld percent, which is over 100", requests[i],
                         (long long)sums.percent);
    }
}

static char *selector_text(const json_t *strategy)
{
    const json_t *selector = json_at(strategy, "nodeSelector");
    return check_alloc(
        json_dumps(selector ? selector : json_null(), JSON_SORT_KEYS | JSON_ENCODE_ANY));
}

/* The strategy of system-config that gives the total, or NULL. */
static const json_t *system_strategy(const struct subject *subject)
{
    if (subject->for_cluster || json_object_size(subject->system_by_selector) == 0)
        return json_at(subject->system, "clusterStrategy");
    AUTO_FREE char *selector = selector_text(subject->strategy);
    return json_object_get(subject->system_by_selector, selector);
}

static void check_bandwidth(const struct subject *subject)
{
    const json_t *source = system_strategy(subject);
    const json_t *written = json_at(source, "totalNetworkBandwidth");
    struct quantity total;

    if ((subject->for_cluster && !source) || json_is_null(written))
        return;
    /* Koordinator panics here. */
    if (json_at(source, "nodeSelector") && !json_object_get(source, SLO_HAS_SETTINGS)) {
        finding_fail(subject->findings, NULL, subject->path,
                     "the strategy of system-config with the same selector sets nothing; give it "
                     "a totalNetworkBandwidth, or remove it");
        return;
    }

    quantity_from_json(written, &total);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct sums sums = add_up(subject->strategy, requests[i]);
        struct quantity sum = { .nano = (sums.percent + sums.quantity) * NANO_PER_UNIT };
        if (sums.percent + sums.quantity > quantity_units(total))
            finding_fail(subject->findings, NULL, subject->path,
                         "the classes' %s adds up to %s, which is over the totalNetworkBandwidth "
                         "of %s that system-config gives %s",
                         requests[i], quantity_text(sum).text, quantity_text(total).text,
                         subject->for_cluster ? "the cluster" : "this selector");
    }
}

void slo_check_network(json_t *qos, json_t *system, json_t *findings)
{
    static void (*const rules[])(const struct subject *) = { check_values, check_one_form,
                                                             check_percentages, check_bandwidth };
    AUTO_JSON json_t *by_selector = json_object();

    JSON_EACH (json_at(system, "nodeStrategies"), strategy) {
        AUTO_FREE char *selector = selector_text(strategy);
        if (!json_object_get(by_selector, selector))
            json_object_set(by_selector, selector, strategy);
    }

    for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
        struct subject subject = { json_at(qos, "clusterStrategy"),
                                   QOS ".clusterStrategy",
                                   true,
                                   system,
                                   by_selector,
                                   findings };
        if (subject.strategy)
            rules[rule](&subject);
        subject.for_cluster = false;
        JSON_EACH (json_at(qos, "nodeStrategies"), strategy) {
            subject.strategy = strategy;
            TEXT_PRINT(subject.path, QOS ".nodeStrategies[%zu]", strategy_index);
            rules[rule](&subject);
        }
    }
}
