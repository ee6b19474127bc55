#include "api.h"

int api_output(const struct worker *worker, unsigned type)
{
    for (int output = 0; output < MAX_OUTPUTS; output++)
        if (worker->spec->writes[output] & ROW_BIT(type))
            return output;
    return -1;
}

uint64_t api_generation(const struct worker *worker, enum kind kind)
{
    return worker_generation(worker, (unsigned)api_output(worker, kind));
}

static bool publish_as(struct worker *worker, struct watch *watch, enum kind kind)
{
    AUTO_JSON json_t *texts = watch_texts(watch, kind);
    return worker_publish_texts(worker, (unsigned)api_output(worker, kind), kind, texts);
}

static bool publish_release_request(struct worker *worker, const struct watch *watch)
{
    AUTO_ROWS struct rows rows = { 0 };
    ROW_ADD(&rows, release_request)->requested = watch_any_marked(watch);
    return worker_publish(worker, (unsigned)api_output(worker, ROW_release_request), &rows);
}

bool api_publish(struct worker *worker, struct watch *watch, bool with_node_pods)
{
    enum kind kind = watch->resource->kind;

    if (kind == KIND_POWER_NODE && watch->resource->marks &&
        !publish_release_request(worker, watch))
        return false;
    return publish_as(worker, watch, kind) &&
           (kind != KIND_POD || !with_node_pods || publish_as(worker, watch, KIND_NODE_POD));
}

void api_follow_node_pods(const struct worker *worker, struct watch *pods, bool *with_node_pods)
{
    if (*with_node_pods || !(table_features(worker->table) & FEATURE_NODE_PODS))
        return;
    *with_node_pods = true;
    pods->changed |= pods->objects != NULL;
}

int api_refuse_to_start(struct error *err)
{
    err->code = ENOTRECOVERABLE;
    return error_wrap(err, "--config-skip-failed-dynamic-update=false");
}

/* With --manifests the worker lists a directory, and needs the network only for the kubelet. */
void agent_api_adjust(struct privileges *may, const struct options *options)
{
    may->folder = options->manifests != NULL;
    may->network = options_have_pods(options);
}

int agent_api_main(struct worker *worker, struct error *err)
{
    return worker->options->manifests ? api_follow_folder(worker, err)
                                      : api_follow_cluster(worker, &agent_role, err);
}

int operator_api_main(struct worker *worker, struct error *err)
{
    return api_follow_cluster(worker, &operator_role, err);
}
