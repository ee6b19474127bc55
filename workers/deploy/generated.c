#include "deploy.h"
#include "wattle/kube/selector.h"

void generated_want(struct generated *set, json_t *object)
{
    const char *name = json_text(object, "metadata.name");

    if (!json_object_get(set->wanted, name))
        json_object_set(set->wanted, name, object);
    json_decref(object);
}

static json_t *kept_part(const struct generated *set, json_t *spec)
{
    return set->spec_fields ? json_project(spec, set->spec_fields) : json_incref(spec);
}

static void patch_if_different(struct pass *pass, const struct generated *set,
                               const struct object *current, json_t *wanted)
{
    AUTO_JSON json_t *from = kept_part(set, current->spec);
    AUTO_JSON json_t *to = kept_part(set, json_at(wanted, "spec"));
    AUTO_JSON json_t *spec_patch = json_merge_patch(from, to);
    json_t *labels = json_at(wanted, "metadata.labels");

    /* The resourceVersion makes the patch fail if a user has just edited the object. */
    if (spec_patch || !labels_match(labels, current->labels))
        request_patch(pass->out, current,
                      json_pack("{s{sO,sO*},sO*}", "metadata", "labels", labels, "resourceVersion",
                                json_at(current->json, "metadata.resourceVersion"), "spec",
                                spec_patch));
}

void generated_reconcile(struct pass *pass, struct generated *set)
{
    AUTO_JSON json_t *missing = set->wanted;
    const char *name;
    json_t *wanted;

    OBJECT_EACH (pass->in, set->kind, current) {
        if (!text_equal(current->namespace, pass->options->namespace))
            continue;
        wanted = json_object_get(missing, current->name);
        if (wanted && set->is_ours(current, pass->in))
            patch_if_different(pass, set, current, wanted);
        else if (!wanted && set->may_delete(current, pass->in))
            request_delete(pass->out, current);
        json_object_del(missing, current->name);
    }
    json_object_foreach (missing, name, wanted)
        request_create(pass->out, set->kind, json_incref(wanted));
}

static void hand_over(struct pass *pass, const struct object *mirror)
{
    struct origin origin = origin_of(mirror);

    if (!json_object_get(mirror->labels, LABEL_GENERATED) ||
        !text_equal(mirror->namespace, pass->options->namespace) ||
        object_is_mirror(mirror, pass->in))
        return;
    request_patch(pass->out, mirror,
                  json_pack("{s{sO*,s{sn}}}", "metadata", "resourceVersion",
                            json_at(mirror->json, "metadata.resourceVersion"), "labels",
                            LABEL_GENERATED));
    request_event(pass->out, &origin, "Warning", "NotGenerated",
                  "This object is yours, so the label " LABEL_GENERATED " is removed: it hides the "
                  "object from the nodes. Leave it out of your manifest.",
                  "");
}

/* Cron jobs keep the label: without it, a copy of one node's job would act on every node. */
void generated_hand_over(struct pass *pass)
{
    OBJECT_EACH (pass->in, KIND_WORKLOAD, workload)
        hand_over(pass, workload);
}
