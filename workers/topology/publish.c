/* Creates, updates and deletes the node's NodeResourceTopology objects. */
#include "describe.h"
#include "topology.h"
#include "wattle/worker/request.h"

static const struct group {
    const char *name;
    enum feature feature;
    enum kind kind;
    describe_fn *describe;
} groups[] = {
    { "k8s", FEATURE_K8S_TOPOLOGY, KIND_K8S_TOPOLOGY, describe_for_k8s },
    { "crane", FEATURE_CRANE_TOPOLOGY, KIND_CRANE_TOPOLOGY, describe_for_crane },
};

static void create_object(struct topology *self, enum kind kind, json_t *fields)
{
    json_t *object = request_new_object(kind, NULL, self->node->name);

    json_object_update_recursive(object, fields);
    json_object_set_new(json_at(object, "metadata"), "ownerReferences",
                        json_pack("[{ss,ss,ss,ss,sb,sb}]", "apiVersion", "v1", "kind", "Node",
                                  "name", self->node->name, "uid", self->node->uid, "controller",
                                  true, "blockOwnerDeletion", true));
    request_create(&self->out, kind, object);
}

/* Only adds metadata, and no label, so that another exporter's object is never deleted. */
static void update_object(struct topology *self, const struct object *current, json_t *fields)
{
    AUTO_JSON json_t *metadata = json_deep_copy(json_at(current->json, "metadata"));

    json_object_update_recursive(metadata, json_at(fields, "metadata"));
    json_object_set(fields, "metadata", metadata);
    json_t *patch = json_merge_patch(current->json, fields);
    if (patch)
        request_patch(&self->out, current, patch);
}

/* Creates, updates or deletes one group's object. Returns whether one of ours may exist. */
static bool publish(struct topology *self, const struct group *group, bool describable)
{
    const struct rows *view = &self->worker->view;
    const struct object *current = rows_at(view, group->kind, 0);
    const struct pinning_row *pinning = ROW_FIRST(&self->out, pinning);
    bool earlier = json_has_text(json_at(self->state_file.entries, "published"), group->name);
    bool wanted = self->settings->publish & group->feature;

    if (!worker_has(self->worker, ROW_BIT(group->kind)))
        return earlier && (wanted || monotonic_ms() - self->groups_changed_ms < GIVE_UP_MS);
    if (!wanted) {
        bool ours = earlier && current &&
                    text_equal(json_label(current->labels, LABEL_MANAGED_BY), "wattle");
        if (ours)
            request_delete(&self->out, current);
        return ours;
    }
    if (!describable)
        return earlier;

    bool dedicates = pinning && !pinning->refused && !pinning->pools_only;
    AUTO_JSON json_t *fields =
        group->describe(&self->layout, self->node, view, dedicates ? pinning : NULL);
    if (current)
        update_object(self, current, fields);
    else
        create_object(self, group->kind, fields);
    return true;
}

unsigned topology_publish(struct topology *self, bool settled)
{
    bool describable = settled && self->node && ROW_FIRST(&self->worker->view, cpu_manager);
    json_t *published = json_array();
    unsigned features = self->settings->publish;

    if (features != self->groups)
        self->groups_changed_ms = monotonic_ms();
    self->groups = features;
    if (self->worker->options->manifests && features)
        problem_add(&self->out, &self->settings->origin, SEVERITY_WARNING,
                    "topology.publish: there is no cluster to publish in");
    for (const struct group *group = groups;
         !self->worker->options->manifests && group < groups + COUNT_OF(groups); group++) {
        if (!publish(self, group, describable))
            continue;
        json_array_append_new(published, json_string(group->name));
        features |= group->feature | FEATURE_TOPOLOGY;
    }
    json_set_unless_empty(self->next_state, "published", published);
    return features;
}
