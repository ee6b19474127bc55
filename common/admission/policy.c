/* Checks one of Wattle's own objects: by the model's decoders, then against the cluster. */
#include "pod_rivals.h"
#include "references.h"
#include "secrecy.h"
#include "selector_group.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

static void check_config(const struct cluster_view *cluster_view, const struct object *config,
                         json_t *findings)
{
    const struct object *in_force =
        config_in_force(&cluster_view->objects, cluster_view->options->namespace);
    json_t *strategies = json_at(config->spec, "nodeStrategies");

    if (in_force && !text_equal(in_force->name, config->name) &&
        targeting_priority(in_force->spec) == targeting_priority(config->spec))
        finding_warn(findings, "metadata.name",
                     NOT_IN_FORCE "a cluster has one PowerConfig, and %s " WINS_BY_AGE,
                     secrecy_bars_name(cluster_view, in_force->name) ? "another" : in_force->name);

    strategies_check_count(strategies, STRATEGIES, findings);
    JSON_EACH (strategies, strategy) {
        AUTO_FREE char *field = text_format(STRATEGIES "[%zu].nodeSelector", strategy_index);
        if (json_is_object(json_at(strategy, "nodeSelector"))) /* else already reported */
            strategy_check_selector(json_at(strategy, "nodeSelector"), field, findings);
    }
    if (cluster_view->options->check_strategy_names)
        strategies_check_names(strategies, STRATEGIES, findings);
}

/* An agent follows only the first profiles, and a new one comes last. */
static bool is_past_limit(const struct cluster_view *cluster_view, const struct object *profile)
{
    size_t earlier = 0;

    OBJECT_EACH (&cluster_view->objects, KIND_PROFILE, other) {
        if (!targeting_is_in(other, cluster_view->options->namespace))
            continue;
        if (text_equal(other->name, profile->name))
            return false;
        if (++earlier == MAX_PROFILES)
            return true;
    }
    return false;
}

static void check_profile(const struct cluster_view *cluster_view, const struct object *profile,
                          json_t *findings)
{
    const char *name = json_text(profile->spec, "name");
    struct profile_spec spec;

    if (targeting_is_in(profile, cluster_view->options->namespace) &&
        is_past_limit(cluster_view, profile))
        finding_fail(findings, REASON_INVALID, "", "there are more than the limit of %d profiles",
                     MAX_PROFILES);
    if (!json_is_true(json_at(profile->spec, "shared")) &&
        !is_label_value(*name ? name : profile->name))
        finding_fail(findings, REASON_INVALID, "spec.name", UNFIT_FOR_RESOURCE);
    if (decode_profile_spec(profile->spec, &spec, &(struct decoder){ 0 }) == 0 && *spec.row.epp &&
        text_equal(spec.governor, "performance") && !text_has_word("performance 0", spec.row.epp))
        finding_warn(findings, "spec.epp", "%s is skipped: " EPP_UNDER_PERFORMANCE, spec.row.epp);
}

static void check_targeting(const struct cluster_view *cluster_view, const struct object *object,
                            json_t *findings)
{
    struct named_node node = targeting_named_node(object);
    struct error err;

    if (targeting_check_namespace(object, cluster_view->options->namespace, &err) < 0)
        finding_warn(findings, "metadata.namespace", "%s", err.text);
    if (*node.name && !cluster_view->hides_nodes && cluster_view->objects.of[KIND_NODE].count > 0 &&
        !node_number(cluster_view, node.name))
        finding_warn(findings, node.field, "no node is named %s%s", node.name, node.remedy);
}

/* The CRDs require these fields, as KPM's did. An agent without a cluster does not. */
static void check_required_by_crd(const struct object *object, json_t *findings)
{
    static const char *const required[POLICY_KINDS] = {
        [KIND_PROFILE] = "spec.name",
        [KIND_WORKLOAD] = "spec.name",
        [KIND_CRON_JOB] = "spec.profile",
    };
    const char *field = required[object->kind];

    if (field && *object->file && json_is_object(object->spec) && !json_at(object->json, field))
        finding_warn(findings, field, "missing; only an agent without a cluster does without it");
}

/*
 * KPM named a job NODE-HOUR-MINUTE-SECOND. Where nodes are hidden, the node is assumed to exist, or
 * else the answer would reveal whether it does.
 */
static bool is_generated_job(const struct cluster_view *cluster_view, const struct object *job)
{
    AUTO_FREE char *node = text_format("%s", job->name);
    AUTO_ROWS struct rows assumed = { 0 };

    if (!cluster_view->hides_nodes)
        return cron_job_is_generated(job, &cluster_view->objects);
    for (int numbers = 0; numbers < 3 && strchr(node, '-'); numbers++)
        *strrchr(node, '-') = '\0';
    rows_add_document(&assumed, KIND_NODE, json_pack("{s{ss}}", "metadata", "name", node));
    return cron_job_is_generated(job, &assumed);
}

void admit_policy(const struct cluster_view *cluster_view, const struct object *object,
                  json_t *findings)
{
    struct decoder decoder = model_decoder(object);

    /* Generated objects only display what the nodes do, and no agent reads them. */
    if ((object->kind == KIND_WORKLOAD && workload_is_generated(object)) ||
        (object->kind == KIND_CRON_JOB && is_generated_job(cluster_view, object)))
        return;

    decoder.findings = findings;
    model_decode(object, &decoder);
    if (decoder.impossible_cpu)
        finding_warn(findings, "spec", "CPU %lld does not exist; ids end at %d",
                     (long long)decoder.impossible_cpu, MAX_CPUS - 1);
    check_required_by_crd(object, findings);
    check_targeting(cluster_view, object, findings);
    if (object->kind == KIND_CONFIG)
        check_config(cluster_view, object, findings);
    if (object->kind == KIND_PROFILE)
        check_profile(cluster_view, object, findings);
    if (object->kind == KIND_WORKLOAD)
        check_pod_rivals(cluster_view, object, findings);
    check_references(cluster_view, object, findings);
}
